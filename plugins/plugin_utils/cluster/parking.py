"""Stops the DaemonSets' pods that have a card open, which a drain leaves running and which keep the driver loaded."""

from typing import NamedTuple

from ..kube import manifests, marks, nodes, obstacles
from ..model.errors import FleetError
from ..model.values import Data, dig
from . import drain, exclusions
from .api import Api


class Holder(NamedTuple):
    pod: Data
    excluded: str  # the path of its DaemonSet, if our taint would not keep that from replacing the pod


def _tolerates_our_taint(daemon_set: Data) -> bool:
    return any(
        each.get("effect", "NoSchedule") == "NoSchedule"
        and (each.get("key") == marks.UNPROVEN["key"] or (not each.get("key") and each.get("operator") == "Exists"))
        for each in daemon_set["spec"]["template"]["spec"].get("tolerations", [])
    )


def find(api: Api, name: str, uids: list[str]) -> list[Holder]:
    """Refuse those that can't be parked: static pods, and DaemonSets whose operator would undo the change."""
    holders = []
    for pod in drain.pods_on(api, name) if uids else []:
        uid = dig(pod, "metadata", "annotations", "kubernetes.io/config.hash", default=pod["metadata"]["uid"])
        if uid not in uids or not obstacles.stays(pod) or marks.is_our_plugin(pod):
            continue
        owner = nodes.owner(pod)
        path = manifests.daemon_set_path(
            {"metadata": {"namespace": pod["metadata"]["namespace"], "name": owner["name"]}}
        )
        daemon_set = api.get(path) if owner["kind"] == "DaemonSet" else None
        if daemon_set is None or (_tolerates_our_taint(daemon_set) and nodes.owner(daemon_set)):
            raise FleetError(
                f"{name} was not drained: {nodes.title(pod)} would still hold a card, which this change forbids.",
                "It is a static pod, or an operator's. Keep it off the node for this run.",
            )
        holders.append(Holder(pod, path if _tolerates_our_taint(daemon_set) else ""))
    return holders


def park(api: Api, name: str, holders: list[Holder], until_gone: bool) -> None:
    paths = [holder.excluded for holder in holders if holder.excluded]
    if paths:
        exclusions.keep_off(api, name, paths, marks.PARKED_LABEL)
    for holder in holders:
        api.delete(nodes.pod_path(holder.pod))
    uids = {holder.pod["metadata"]["uid"] for holder in holders}
    if uids and until_gone:
        drain.await_gone(api, name, lambda pod: pod["metadata"]["uid"] in uids)
