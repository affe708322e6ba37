"""Puts the objects that a class's nodes share back as they were, as far as that harms no node that has moved on."""

from ..classes import workloads
from ..kube import marks, nodes, revisions
from ..kube.manifests import NAMESPACE
from ..model.errors import FleetError
from ..model.roles import EarlierObjects, EarlierRelease
from ..model.settings import Settings
from ..model.values import Data
from . import helm, objects, reading
from .api import Api

_DAEMON_SETS = f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets"


def _is_upgraded(api: Api, release: EarlierRelease) -> bool:
    return bool(workloads.release_digest(api.get(f"{_DAEMON_SETS}/{release['daemon_set']}")) != release["digest"])


def _changed(api: Api, before: EarlierObjects) -> list[str]:
    """Name the DaemonSets that are not as they were."""
    names = [each["daemon_set"] for each in before["releases"] if _is_upgraded(api, each)] + before["daemon_sets"]
    for each in before["objects"]:
        live = api.get(objects.path_of(each)) if each["kind"] == "DaemonSet" else None
        if live and live["spec"]["template"] != each["spec"]["template"]:
            names.append(each["metadata"]["name"])
    return names


def _moved_on(api: Api, before: EarlierObjects, others: dict[str, Data]) -> list[str]:
    """Name the nodes that serve with the change."""
    live = {name: api.get(f"{_DAEMON_SETS}/{name}") for name in _changed(api, before)}
    pods = api.items(f"/api/v1/namespaces/{NAMESPACE}/pods", labelSelector=marks.PLUGIN_LABEL) if live else []
    found = {
        pod["spec"].get("nodeName")
        for pod in pods
        if (owner := live.get(nodes.owner(pod).get("name", ""))) and not revisions.is_stale(pod, owner, api.get)
    }
    if before["policies"]:
        found |= {
            name
            for name, node in others.items()
            if marks.is_isolated(node) and marks.class_of(node) == before["node_class"]
        }
    return sorted(found & others.keys())


def revert(api: Api, name: str, before: EarlierObjects, settings: Settings, needed: bool) -> None:
    """`needed` says that the node `name` can't serve again without it. Otherwise a change that others have stays."""
    if not (before["objects"] or before["releases"] or before["daemon_sets"] or before["policies"]):
        return
    # So that of a batch's nodes, only one has Helm go back.
    with objects.lease(api, "gpufleet-charts", patience=2 * settings["gpu_cluster_timeout"]):
        others = {k: node for k, node in reading.list_nodes(api).items() if k != name and not marks.is_unproven(node)}
        ahead = _moved_on(api, before, others)
        if ahead and needed and before["whole_class"]:
            raise FleetError(
                f"The change is one for the whole class, and {', '.join(ahead)} already serves with it.",
                "Mend the cause and run again, or run again with the old settings on every node of the class.",
            )
        if ahead and not needed:
            return
        objects.restore(api, before["objects"])
        for each in before["releases"]:
            if _is_upgraded(api, each):
                helm.roll_back(api, each["release"], each["namespace"], settings)
        # Or a new DaemonSet's image would be taken for the class's own from now on.
        for path in (
            [] if ahead else [*before["policies"], *(f"{_DAEMON_SETS}/{each}" for each in before["daemon_sets"])]
        ):
            api.delete(path)
