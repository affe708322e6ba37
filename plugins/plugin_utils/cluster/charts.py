"""Installs charts one run at a time, since Helm fails on a release that another Helm is at work on."""

from .. import classes
from ..kube import nodes
from ..model.roles import SchedulerChange
from ..model.settings import Settings
from ..model.work import Chart
from . import helm, objects, schedulers
from .api import Api


def _label_pods(api: Api, namespace: str, name: str, labels: dict[str, str]) -> None:
    """Helm's upgrades keep labels that the chart does not know. Pods that are already there get them in place."""
    patch, kind = {"metadata": {"labels": labels}}, "application/merge-patch+json"
    path = f"/apis/apps/v1/namespaces/{namespace}/daemonsets/{name}"
    selector = api.call("PATCH", path, {"spec": {"template": patch}}, kind)["spec"]["selector"]["matchLabels"]
    unlabelled = ",".join([*map("=".join, selector.items()), *(f"!{key}" for key in labels)])
    for pod in api.items(f"/api/v1/namespaces/{namespace}/pods", labelSelector=unlabelled):
        api.call("PATCH", nodes.pod_path(pod), patch, kind)


def _is_in_place(api: Api, chart: Chart) -> bool:
    """Another run may have installed a scheduler since this one was planned, and be proving a node with it."""
    node_class = classes.named(chart.get("scheduler_of"))
    return bool(node_class and node_class.scheduler and node_class.scheduler.find(api.get))


def deploy(api: Api, charts: list[tuple[Chart, Settings]], change: SchedulerChange | None, timeout: int) -> list[str]:
    """Each chart comes with its host's settings. Name what changed."""
    changed: list[str] = []
    if not charts and not change:
        return changed
    with objects.lease(api, "gpufleet-charts", patience=2 * timeout):
        for chart, settings in charts:
            if not _is_in_place(api, chart):
                helm.install(api, chart, settings)
                for name, labels in chart.get("pod_labels", {}).items():
                    _label_pods(api, chart["namespace"], name, labels)
                changed.append(f"Helm release {chart['release']}")
        if change and (scheduler := classes.ALL[change["node_class"]].scheduler):
            config = scheduler.config(api.get, change["version"])
            if config and schedulers.reconfigure(api, config):
                changed.append(f"{scheduler.title}'s config")
    return changed
