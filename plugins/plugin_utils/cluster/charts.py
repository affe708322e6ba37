"""Installs charts one run at a time, since Helm fails on a release that another Helm is at work on."""

from ..values import Data
from . import helm, nodes, objects, volcano
from .api import Api


def _label_pods(api: Api, namespace: str, name: str, labels: dict[str, str]) -> None:
    """Helm's upgrades keep labels that the chart does not know. Pods that are already there get them in place."""
    patch, kind = {"metadata": {"labels": labels}}, "application/merge-patch+json"
    path = f"/apis/apps/v1/namespaces/{namespace}/daemonsets/{name}"
    selector = api.call("PATCH", path, {"spec": {"template": patch}}, kind)["spec"]["selector"]["matchLabels"]
    unlabelled = ",".join([*map("=".join, selector.items()), *(f"!{key}" for key in labels)])
    for pod in api.items(f"/api/v1/namespaces/{namespace}/pods", labelSelector=unlabelled):
        api.call("PATCH", nodes.pod_path(pod), patch, kind)


def deploy(api: Api, charts: list[tuple[Data, Data]], switch: Data | None, timeout: int) -> list[str]:
    """Each chart comes with its host's settings, and `switch` is Volcano's. Name what changed."""
    changed: list[str] = []
    if not charts and not switch:
        return changed
    with objects.lease(api, "gpufleet-charts", patience=2 * timeout):
        for chart, settings in charts:
            # Another run may have installed Volcano since this one was planned, and be proving a node with it.
            if chart["name"] != "volcano" or volcano.find(api.get) is None:
                helm.install(api, chart, settings)
                for name, labels in chart.get("pod_labels", {}).items():
                    _label_pods(api, chart["namespace"], name, labels)
                changed.append(f"Helm release {chart['release']}")
        if switch and volcano.switch_on(api, switch["version"], switch["mode"]):
            changed.append("Volcano's config")
    return changed
