"""Deploys what the classes of several hosts run in the cluster."""

from ...cluster import charts, objects
from ...cluster.api import Api
from ...kube import manifests
from ...model.roles import PluginPlan
from ...model.settings import Settings
from ...model.work import Chart


def deploy(api: Api, plans: list[PluginPlan], wanted: list[tuple[Chart, Settings]], timeout: int) -> list[str]:
    """Each of their charts comes with its host's settings. Name what changed."""
    present = {manifests.path_of(item): item for plan in plans for item in plan.get("objects", [])}
    absent = {manifests.path_of(item): item for plan in plans for item in plan.get("absent", [])}
    releases = {chart["release"]: (chart, settings) for chart, settings in wanted}
    change = next((plan["scheduler"] for plan in plans if "scheduler" in plan), None)
    changed = objects.apply(api, list(present.values())) + objects.remove(api, list(absent.values()))
    return changed + charts.deploy(api, list(releases.values()), change, timeout)
