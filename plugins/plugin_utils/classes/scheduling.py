"""Says whether what places a class's pods, its extender or its scheduler, is running."""

from ..kube import nodes
from ..kube.manifests import NAMESPACE, Fetch
from ..model.values import Data
from .base import NodeClass


def workload_of(node_class: NodeClass, fetch: Fetch) -> Data | None:
    if node_class.extender:
        return fetch(f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets/{node_class.extender.name}")
    return node_class.scheduler.find(fetch) if node_class.scheduler else None


def _serves(workload: Data) -> bool:
    """Say whether a pod of its present template is ready. Not all need be, since a control plane may be down."""
    status = workload.get("status", {})
    if status.get("observedGeneration") != workload["metadata"].get("generation"):
        return False
    if "currentNumberScheduled" in status:
        return bool(status["numberReady"] + status.get("updatedNumberScheduled", 0) > status["currentNumberScheduled"])
    return bool(status.get("readyReplicas") and status.get("updatedReplicas") == status.get("replicas"))


def fault(node_class: NodeClass, fetch: Fetch) -> str:
    title = node_class.extender.name if node_class.extender else node_class.scheduler and node_class.scheduler.title
    if not title:
        return ""
    workload = workload_of(node_class, fetch)
    if workload is None:
        return f"{title} is not deployed"
    return "" if _serves(workload) else f"{nodes.title(workload)} does not run"
