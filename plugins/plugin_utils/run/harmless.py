"""Tells the changes that may reach all nodes at once."""

from ..kube import marks, nodes
from ..kube.snapshot import Snapshot
from ..model.plan import HostPlan
from ..model.values import dig


def disturbs_nothing(plan: HostPlan, cluster: Snapshot) -> bool:
    if any(plan["service"].values()) or any(step["disturbs"] != "nothing" for step in plan["steps"]):
        return False
    return plan["serving"] and not _loses_a_daemon(plan, cluster)


def only_relabels(plan: HostPlan) -> bool:
    """That takes nothing but the API server."""
    steps = plan["node_class"]["steps"], plan["verify"]["steps"], len(plan["steps"])
    return steps == (["label"], ["wait"], 2) and plan["verify"].get("serves", False)


def _loses_a_daemon(plan: HostPlan, cluster: Snapshot) -> bool:
    """Kubernetes deletes the pod of a DaemonSet that no longer selects the node, be it that of its network."""
    if "label" not in plan["node_class"]["steps"]:
        return False
    node = cluster.nodes[plan["node"]]
    patch = marks.class_patch(node, plan["node_class"]["labels"], plan["node_class"]["taints"])
    before = dig(node, "metadata", "labels", default={})
    changed = {**before, **dig(patch, "metadata", "labels", default={})}
    after = {key: value for key, value in changed.items() if value is not None}
    pods = (each["spec"]["template"]["spec"] for each in cluster.daemon_sets)
    return any(nodes.selects(pod, before) and not nodes.selects(pod, after) for pod in pods)
