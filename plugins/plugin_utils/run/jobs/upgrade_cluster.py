"""upgrade_cluster.yml: the static pods of every control plane, and then each node's kubelet in its turn."""

from dataclasses import replace

from ...classes.base import NodeClass
from ...kube import unavailable
from ...layers.common.draft import Draft
from ...layers.common.host import Host
from ...layers.common.target import Target
from ...layers.container_runtime import upgrade as runtime
from ...layers.device_plugin import node_context
from ...layers.kubeadm import lifetime, progress, upgrade
from ...layers.kubeadm import planner as membership
from ...layers.verify import faults
from ...model.errors import FleetError
from ...model.plan import FleetPlan, HostPlan
from ...model.roles import Role
from .. import rollback
from . import same_class

LAYERS: tuple[Role, ...] = ("container_runtime", "kubeadm", "verify")

adapt = same_class.adapt


def aim(hosts: list[Host], target: Target) -> Target:
    for host in hosts:
        lifetime.require_ours(host, target.cluster.nodes.get(host.node_name))
    return replace(target, upgrade=progress.of_cluster(hosts, target))


def fill(draft: Draft) -> None:
    host, target, node = draft.host, draft.target, draft.node
    if not (target and target.upgrade):
        return
    if node is None or not host.joined:
        draft.job.notes.append("The host is no node of the cluster, so it is left alone.")
        return
    same_class.require_node(draft)
    membership.check_identity(host, target)
    if "static_pods" not in host.facts and faults.leaves_alone(draft):
        return
    version = target.upgrade.version
    draft.run(draft.container_runtime, runtime.plan, node, version)
    draft.run(draft.kubeadm, upgrade.plan, target, target.upgrade, bool(draft.container_runtime.steps))
    disturbed = draft.kubeadm.has("drain_first", "upgrade_kubelet") or bool(draft.container_runtime.steps)
    same_class.prove(draft, disturbed)
    draft.record["reason"] = f"getting Kubernetes {version}; run upgrade_cluster.yml again to finish"
    rollback.prepare(draft)
    if host.node_class:
        _carry_class_over(draft, host.node_class, target, replace(target, version=version))


def _carry_class_over(draft: Draft, node_class: NodeClass, now: Target, later: Target) -> None:
    """Refuse what the class can't do there, and move a chart that has a part of Kubernetes in it."""
    before = node_context.describe(draft.host, now)
    after = replace(before, kubernetes=later.version)
    if draft.container_runtime.steps:
        after = replace(after, runtime_version=draft.container_runtime.data["version"])
    known = set(map(str, node_class.misfits(before)))
    draft.job.refusals += [text for text in map(str, node_class.misfits(after)) if text not in known]
    if not node_class.scheduler or not node_class.scheduler.deployment:
        return
    host = node_context.in_force(draft.host, node_class, later, deploys=False)
    chart = node_class.plugin(node_context.describe(host, later)).chart
    if chart and chart.get("class_wide"):
        raise FleetError(
            f"{chart['title']} must follow Kubernetes, but is not installed as the inventory says.",
            "Run site.yml first.",
        )
    if chart and chart.get("stale"):
        text = f"give {node_class.scheduler.title} kube-scheduler {later.version}"
        draft.device_plugin.add("deploy", text, data={"charts": [chart]})


def review(hosts: list[Host], plans: dict[str, HostPlan], target: Target) -> FleetPlan:
    if not target.upgrade or not (behind := target.upgrade.behind):
        return {}
    # One that an earlier run left drained gives its place in the budget back first.
    waiting = [name for name, plan in plans.items() if "reopen" in plan["kubeadm"]["steps"] and name not in behind]
    errors = list(progress.obstacles(hosts, target, target.upgrade))
    out = unavailable.out_of_service(target.cluster.nodes)
    # Any other node that is out comes back only after the control planes.
    first = {plans[name]["node"] for name in waiting + behind}
    staying = {
        name: record
        for name, record in out.items()
        if (name not in first or record["maintenance"]) and not unavailable.has_run(record, target.cluster.fetch)
    }
    leaving = [
        name for name in behind if "drain_first" in plans[name]["kubeadm"]["steps"] and plans[name]["node"] not in out
    ]
    if leaving and len(staying) >= (allowed := min(host.settings["gpu_max_unavailable"] for host in hosts)):
        errors.append(unavailable.no_room(staying, allowed))
    return {"control_planes": waiting + behind, "refusals": list(map(str, errors))}
