"""Plans a host for a run whose tags leave roles out.

A node that serves is drained and proven as in any run. If the roles that are left out have work which the chosen ones
or that proof depend on, the run is refused.
"""

from collections.abc import Sequence

from ..kube import marks
from ..layers.common.draft import LAYERS, Draft
from ..layers.common.host import Host
from ..layers.common.target import Target
from ..layers.device_plugin import node_context
from ..model.plan import HostPlan
from ..model.roles import Role
from . import host_planner, rollback
from .jobs import same_class


def plan(host: Host, layers: Sequence[Role], tagged: Sequence[Role], target: Target | None) -> HostPlan:
    """`layers` are the roles that the playbook has."""
    draft = Draft(host, target, tagged, drains=set(layers) == set(LAYERS))
    if host_planner.is_left_alone(draft):
        return host_planner.plan(host, layers if "scheduler_policy" in tagged else [], target)
    keeps_class = marks.class_of(draft.node) and not {"device_plugin", "node_class"} & set(tagged)
    if target and host.joined and keeps_class:
        with draft.job.refusing():
            _keep_class(draft, target)
    else:
        draft = _with_its_proof(draft)
        _refuse_left_out(draft, _filled(Draft(host, target, layers, draft.drains)))
    if (
        host.node_class
        and not draft.verify.steps
        and (draft.kubeadm.steps or draft.node_class.steps)
        and _is_new(draft)
    ):
        draft.job.notes.append("The node takes no workloads until a run with the tag verify has proven it.")
    draft.job.data["tagged"] = True
    with draft.job.refusing():
        rollback.prepare(draft)
    return draft.finish()


def _filled(draft: Draft) -> Draft:
    with draft.job.refusing():
        host_planner.fill(draft)
    return draft


def _is_new(draft: Draft) -> bool:
    """Say whether the host has yet to serve as a node."""
    node = draft.node
    return node is None or not draft.host.joined or (marks.is_unproven(node) and not marks.out_of_service(node))


def _needs_proof(draft: Draft) -> bool:
    """A node that an earlier run left out of service needs it too."""
    taken_out = host_planner.could_break_gpu_pods(draft) or draft.parks or marks.out_of_service(draft.node)
    return not _is_new(draft) and bool(taken_out or draft.device_plugin.steps or draft.node_class.steps)


def _keep_class(draft: Draft, target: Target) -> None:
    """The node stays with the class and the plugin that it has, whatever the inventory says."""
    tagged, draft.host = draft.wanted, draft.host.taking({"gpu_class": marks.class_of(draft.node)})
    same_class.require_node(draft)
    if draft.host.node_class:
        draft.host = node_context.as_deployed(draft.host, draft.host.node_class, target)[0]
    draft.wanted = tuple(role for role in tagged if role != "verify")
    host_planner.add_steps(draft)
    if "verify" in tagged or _needs_proof(draft):
        draft.wanted = (*draft.wanted, "verify")
    same_class.prove(draft, host_planner.could_break_gpu_pods(draft))


def _with_its_proof(draft: Draft) -> Draft:
    again = Draft(draft.host, draft.target, (*draft.wanted, "verify"), draft.drains)
    return _filled(again) if _needs_proof(_filled(draft)) and "verify" not in draft.wanted else draft


def _refuse_left_out(draft: Draft, whole: Draft) -> None:
    """`whole` is the plan that the host would have without the tags."""
    node_class, checks = draft.host.node_class, bool(draft.verify.steps)
    changes_plugin = draft.verify.has("prove") or draft.parks or (checks and not marks.class_of(draft.node))
    bare = checks and _is_new(draft)
    needed: dict[Role, object] = {
        "nvidia_driver": bare and whole.nvidia_driver.steps,
        "container_toolkit": (bare and whole.container_toolkit.steps)
        or (draft.container_runtime.steps and whole.container_toolkit.has("install") and _is_new(draft))
        or (draft.device_plugin.steps and whole.container_toolkit.has("isolation")),
        "container_runtime": (bare or (draft.kubeadm.steps and _is_new(draft))) and whole.container_runtime.steps,
        "scheduler_policy": changes_plugin
        and node_class
        and node_class.extender
        and marks.class_of(draft.node) != node_class.name,
        "device_plugin": changes_plugin and whole.device_plugin.steps,
        "node_class": changes_plugin and whole.node_class.steps,
    }
    if missing := [role for role, has_work in needed.items() if has_work and role not in draft.wanted]:
        draft.job.refuse(
            f"The tags leave out work that this host needs first: that of {' and '.join(missing)}.",
            "Let the tags choose that too, or run without tags.",
        )
