"""Says whether what places a class's pods, its extender, its own scheduler or Volcano's, is running."""

import time
from collections.abc import Callable

from ..classes.base import NAMESPACE, NodeClass
from ..errors import FleetError
from ..values import Data
from . import drain, events, nodes, volcano
from .api import Api, wait
from .patching import PATIENCE

Fetch = Callable[[str], Data | None]


def _workload(node_class: NodeClass, fetch: Fetch) -> Data | None:
    if node_class.extender:
        return fetch(f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets/{node_class.extender.name}")
    if node_class.own_scheduler:
        return fetch(f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/{node_class.own_scheduler.deployment}")
    scheduler = volcano.find(fetch)
    return scheduler.deployment if scheduler else None


def _pods(api: Api, workload: Data) -> list[Data]:
    selector = ",".join(map("=".join, workload["spec"]["selector"]["matchLabels"].items()))
    return list(api.items(f"/api/v1/namespaces/{workload['metadata']['namespace']}/pods", labelSelector=selector))


def _serves(workload: Data) -> bool:
    """Say whether a pod of its present template is ready. Not all need be, since a control plane may be down."""
    status = workload.get("status", {})
    if status.get("observedGeneration") != workload["metadata"].get("generation"):
        return False
    if "currentNumberScheduled" in status:
        return bool(status["numberReady"] + status.get("updatedNumberScheduled", 0) > status["currentNumberScheduled"])
    return bool(status.get("readyReplicas") and status.get("updatedReplicas") == status.get("replicas"))


def fault(node_class: NodeClass, fetch: Fetch) -> str:
    if not node_class.has_placer:
        return ""
    workload = _workload(node_class, fetch)
    if workload is None:
        own = node_class.extender or node_class.own_scheduler
        return f"{own.name if own else 'Volcano'} is not deployed"
    return "" if _serves(workload) else f"{nodes.title(workload)} does not run"


def await_ready(api: Api, node_class: NodeClass, deadline: float) -> None:
    watch = events.Watch(api)

    def lacking() -> str:
        if not (reason := fault(node_class, api.get)):
            return ""
        reason = f"Pods of the {node_class.name} class can't be placed, as {reason}"
        if not (workload := _workload(node_class, api.get)):
            return reason
        waiting = [pod for pod in _pods(api, workload) if not nodes.is_ready(pod)]
        named = ", ".join(f"{nodes.title(pod)} is not ready ({nodes.trouble(pod)})" for pod in waiting)
        return watch.explain(f"{reason}: {named or 'it has no new pod'}", next(iter(waiting), workload))

    if reason := wait(lacking, deadline):
        raise FleetError(f"{reason.rstrip('.')}.", "Mend that and run again.")


def stop_own_scheduler(api: Api, node_class: NodeClass) -> None:
    """Wait until it has gone, or it would write again what is cleared after it."""
    if not node_class.own_scheduler or not (workload := _workload(node_class, api.get)):
        return
    path = f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/{node_class.own_scheduler.deployment}"
    api.call("PATCH", path, {"spec": {"replicas": 0}}, "application/merge-patch+json")
    if left := wait(lambda: drain.not_stopped(_pods(api, workload)), time.monotonic() + PATIENCE):
        raise FleetError(f"{left}.", "See journalctl -u kubelet on its node, and run again.")


def restart_extender(api: Api, node_class: NodeClass) -> None:
    """It keeps the size of a node's cards from when it first saw them."""
    workload = _workload(node_class, api.get) if node_class.extender else None
    for pod in _pods(api, workload) if workload else []:
        api.delete(nodes.pod_path(pod), gracePeriodSeconds=0)
