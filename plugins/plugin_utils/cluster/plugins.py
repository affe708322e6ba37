"""Starts, replaces and stops the device plugin of one node, and clears what it leaves on the Node."""

import time

from .. import classes
from ..classes.base import Leftovers, Serving
from ..kube import marks, nodes, revisions
from ..kube.manifests import NAMESPACE
from ..kube.marks import PLUGIN_LABEL
from ..model.errors import FleetError
from ..model.values import Data, dig
from . import drain
from .api import Api, wait
from .patching import PATIENCE, patch_node

_GRACE_SECONDS = 300
_COUNT_SECONDS = 10


def pods(api: Api, name: str) -> list[Data]:
    path = f"/api/v1/namespaces/{NAMESPACE}/pods"
    return list(api.items(path, labelSelector=PLUGIN_LABEL, fieldSelector=f"spec.nodeName={name}"))


def first_not_ready(api: Api, daemon_sets: list[str], running: list[Data]) -> Data | None:
    """Return a pod that is not ready, or a DaemonSet that has none."""
    for each in daemon_sets:
        if (pod := nodes.pod_of(each, running)) is None:
            return api.get(f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets/{each}")
        if not nodes.is_ready(pod):
            return pod
    return None


def mark(api: Api, name: str, labels: dict[str, str], taints: list[Data], unproven: bool) -> bool:
    """A node that registered by itself lacks our taint, and must have it before its label brings the plugin."""
    tainted = unproven and patch_node(api, name, marks.taint_patch)
    return patch_node(api, name, lambda node: marks.class_patch(node, labels, taints)) or tainted


def replace_stale(api: Api, name: str, daemon_sets: list[str]) -> bool:
    running, changed = pods(api, name), False
    for each in daemon_sets:
        pod, owner = nodes.pod_of(each, running), api.get(f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets/{each}")
        if pod and owner and revisions.is_stale(pod, owner, api.get):
            api.delete(nodes.pod_path(pod))
            changed = True
    return changed


def restart(api: Api, name: str, daemon_set: str) -> bool:
    if pod := nodes.pod_of(daemon_set, pods(api, name)):
        api.delete(nodes.pod_path(pod))
    return pod is not None


def follow_helper(api: Api, name: str, daemon_sets: list[str]) -> bool:
    """Restart a plugin that started before its helper's pod was set up, whose mounts it then lacks.

    NVIDIA's chart does nothing to order them, and a helper that was killed leaves the mark that ours waits for.
    """
    running = pods(api, name)
    plugin, helper = (nodes.pod_of(each, running) for each in daemon_sets[:2])
    started = [dig(each, "state", "running", "startedAt") for each in _statuses(plugin, "containerStatuses")]
    set_up = [dig(each, "state", "terminated", "finishedAt") for each in _statuses(helper, "initContainerStatuses")]
    early = any(start and end and start < end for start in started for end in set_up)
    if plugin and early:
        api.delete(nodes.pod_path(plugin))
    return early


def _statuses(pod: Data | None, key: str) -> list[Data]:
    return list(dig(pod, "status", key, default=[]))


def await_counts(api: Api, name: str, daemon_set: str, counts: tuple[str, ...], cards: int, deadline: float) -> None:
    """gpushare's plugin tries to write its count only once, which on a new node may be before the network is up."""

    def wrong() -> str:
        return nodes.miscounted(api.get(f"/api/v1/nodes/{name}"), counts, cards)

    if counts and wait(wrong, min(deadline, time.monotonic() + _COUNT_SECONDS)):
        restart(api, name, daemon_set)
        if reason := wait(wrong, deadline):
            raise FleetError(f"On {name}, {reason}, so no pod can be placed.", f"See the log of {daemon_set}'s pod.")


def park(api: Api, name: str) -> None:
    patch_node(api, name, marks.park_patch)
    drain.await_gone(api, name, marks.is_our_plugin)


def unpark(api: Api, name: str) -> bool:
    return patch_node(api, name, lambda node: marks.label_patch(node, marks.CLASS_LABEL, marks.class_of(node)))


def clear(api: Api, name: str, leftovers: Leftovers) -> None:
    """kubelet zeroes the resources that a plugin registered, but not the counts that it wrote to the Node itself."""
    if leftovers.counts:
        gone = dict.fromkeys(leftovers.counts)
        status = {"status": {"capacity": gone, "allocatable": gone}}
        api.call("PATCH", f"/api/v1/nodes/{name}/status", status, "application/merge-patch+json")
    metadata = {"labels": dict.fromkeys(leftovers.labels), "annotations": dict.fromkeys(leftovers.annotations)}
    api.call("PATCH", f"/api/v1/nodes/{name}", {"metadata": metadata}, "application/merge-patch+json")


def withdraw(api: Api, name: str, serving: Serving) -> None:
    """kubelet deletes a stopped plugin's ResourceSlices only after half a minute, and only if it still runs then."""
    for path in serving.published(name, api.get):
        api.delete(path)


def await_forgotten(api: Api, name: str) -> None:
    """For five minutes after a plugin has gone, kubelet fails each pod that names its resource, even to ask for 0.

    The scheduler goes on sending it those, by the hundred. So where there are any, the node must stay closed so long.
    """

    def stale() -> list[str]:
        node = api.get(f"/api/v1/nodes/{name}") or {}
        known = classes.resources_among(nodes.resource_names(node), classes.named(marks.class_of(node)))
        return [each for each in known if nodes.capacity(node, each) and not nodes.allocatable(node, each)]

    names = stale()
    limits = (
        dig(container, "resources", "limits", default={})
        for pod in (api.items("/api/v1/pods") if names else [])
        for container in [*pod["spec"]["containers"], *pod["spec"].get("initContainers", [])]
        if not nodes.is_finished(pod)
    )
    if any(each.get(resource) == "0" for each in limits for resource in names):
        left = wait(
            lambda: (now := ", ".join(stale())) and f"kubelet on {name} still counts {now}",
            time.monotonic() + _GRACE_SECONDS + PATIENCE,
            pause=5,
        )
        if left:
            raise FleetError(f"{left}.", "Look for a plugin that still runs there.")
