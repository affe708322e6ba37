"""Runs each layer's planner for one host."""

from collections.abc import Sequence

from ..classes.base import Plugin
from ..kube import marks
from ..layers.common.draft import HOST_LAYERS, LAYERS, Draft
from ..layers.common.host import Host
from ..layers.common.target import Target
from ..layers.container_runtime import planner as runtime
from ..layers.container_toolkit import planner as toolkit
from ..layers.cuda import planner as cuda
from ..layers.device_plugin import isolation, node_context
from ..layers.device_plugin import planner as workload
from ..layers.kubeadm import planner as membership
from ..layers.node_class import layout, switch, takeover
from ..layers.node_class import planner as node_planner
from ..layers.nvidia_driver import planner as driver
from ..layers.scheduler_policy import planner as scheduler
from ..layers.verify import adapters, faults
from ..layers.verify import planner as verify
from ..model.layer import Disturbs
from ..model.plan import HostPlan, Scope
from ..model.roles import Role
from . import rollback

CLASS_LAYERS: tuple[Role, ...] = ("device_plugin", "node_class", "verify")


def layers_of(scope: Scope) -> list[Role]:
    if scope == "all" or scope == "host":
        return list(LAYERS if scope == "all" else HOST_LAYERS)
    return [scope]


def needs_cluster(layers: list[Role]) -> bool:
    return not set(layers) <= set(HOST_LAYERS)


def plan(host: Host, wanted: Sequence[Role], target: Target | None) -> HostPlan:
    """Plan the `wanted` layers, each named after its role. Without a `target`, only the host's own are planned."""
    draft = Draft(host, target, wanted, drains=set(wanted) == set(LAYERS))
    with draft.job.refusing():
        if draft.drains and is_left_alone(draft):
            draft.job.notes.append(
                "The node is in maintenance, so site.yml changes it only with -e gpu_maintenance=out."
            )
            draft.run(draft.scheduler_policy, scheduler.plan, target)
        elif draft.drains and faults.leaves_alone(draft):
            draft.run(draft.scheduler_policy, scheduler.plan, target)
        else:
            fill(draft)
            if draft.drains or draft.wanted == HOST_LAYERS:
                rollback.prepare(draft)
    return draft.finish()


def is_left_alone(draft: Draft) -> bool:
    return marks.in_maintenance(draft.node) and draft.host.settings["gpu_maintenance"] != "out"


def fill(draft: Draft) -> None:
    add_steps(draft)
    host = draft.host
    drives = "nvidia_driver" in draft.wanted and host.settings["gpu_driver_state"] != "absent"
    if (drives and _is_for_nvidia(draft)) or (host.node_class and "verify" in draft.wanted):
        faults.refuse_unmended(draft)


def _is_for_nvidia(draft: Draft) -> bool:
    """A host role that is run alone is meant for this host, whether or not it has a class."""
    return (draft.host.node_class is not None or not draft.drains) and draft.host.maker.needs("nvidia_driver")


def add_steps(draft: Draft) -> None:
    host, target, wanted = draft.host, draft.target, draft.wanted
    nvidia = _is_for_nvidia(draft)
    if nvidia and host.settings["gpu_driver_state"] == "absent" and "nvidia_driver" in wanted:
        if draft.drains:
            draft.job.refuse("gpu_driver_state is absent, but a GPU node needs a driver.", "Use host.yml to remove it.")
        wanted = draft.wanted = () if draft.drains else ("nvidia_driver",)
    serves = bool(set(wanted) & set(CLASS_LAYERS))
    if target and host.node_class and serves:
        with draft.job.refusing():
            draft.host = node_context.in_force(host, host.node_class, target, deploys="device_plugin" in wanted)
    elif wanted == ("container_toolkit",) and host.node_class and not host.joined:
        # The plugin that a later role deploys will count on it.
        draft.host = host.taking({"gpu_toolkit_isolation": host.settings["gpu_toolkit_isolation"] is not False})
    if nvidia:
        draft.run(draft.nvidia_driver, driver.plan)
        draft.run(draft.cuda, cuda.plan, "nvidia_driver" not in wanted)
        draft.run(
            draft.container_toolkit, toolkit.plan, "nvidia_driver" in wanted or bool(host.facts["driver"]["loaded"])
        )
    # Run alone, this role also serves a host with no use for NVIDIA's runtime, such as a control plane.
    nvidia = nvidia and bool(host.node_class or host.cards or toolkit.working_version(host))
    if nvidia or not host.joined:
        draft.run(draft.container_runtime, runtime.plan, target, nvidia)
    if wanted == ("kubeadm",) and not draft.drains and not host.joined:
        with draft.container_runtime.refusing():
            runtime.fit_to_cluster(host, draft.container_runtime, target)
    if target:
        _in_cluster(draft, target, serves)


def _in_cluster(draft: Draft, target: Target, serves: bool) -> None:
    host, wanted = draft.host, draft.wanted
    draft.run(draft.kubeadm, membership.plan, target)
    plugin = None
    if serves and not draft.job.refusals:
        with draft.job.refusing():
            plugin = _serve(draft, target)
    draft.run(draft.verify, verify.plan, plugin, draft.snapshot, bool(draft.steps), could_break_gpu_pods(draft))
    draft.run(draft.scheduler_policy, scheduler.plan, target)  # last, since it disturbs no pod and so needs no proof
    needs_node = serves or (host.control_plane and "scheduler_policy" in wanted) or not draft.drains
    if draft.node is None and "kubeadm" not in wanted and wanted and needs_node:
        draft.job.refuse(f"The cluster has no node named {host.node_name}.", "Run the kubeadm role first, or site.yml.")


def _serve(draft: Draft, target: Target) -> Plugin | None:
    node_class, node = draft.host.node_class, draft.node
    if node_class is None:
        return None
    context = node_context.describe(draft.host, target, draft.nvidia_driver.data.get("version", ""))
    plugin = node_context.plugin(node_class, context)
    adapters.require_set_up(draft, plugin.further_resources)
    if "node_class" in draft.wanted:
        switch.plan(draft, node_class, plugin)
    draft.run(draft.device_plugin, workload.plan, node_class, context, plugin, target)
    draft.run(draft.device_plugin, isolation.plan, node_class, context, node, "container_toolkit" in draft.wanted)
    if draft.device_plugin.has("rescale"):
        draft.record["rescaled"] = True
    if "device_plugin" in draft.wanted and not draft.job.has("undo_layout"):
        with draft.device_plugin.refusing():
            node_class.check_gpus(draft.host.gpus)
    takeover.plan(draft, node_class, context, plugin)
    draft.run(draft.node_class, layout.plan, node_class, draft.reloads)
    draft.parks = draft.parks or draft.splits
    draft.run(draft.node_class, node_planner.plan, node_class, plugin, node, draft.parks or draft.unloads)
    return plugin


def could_break_gpu_pods(draft: Draft) -> bool:
    return (
        draft.kubeadm.has("join", "join_control_plane")  # an old Node says nothing of the host that takes it over
        or any(step.disturbs > Disturbs.NOTHING for step in draft.steps)
        or draft.nvidia_driver.has("install", "load", "fabric", "cdi")
        or draft.container_toolkit.has("install")
        or draft.container_runtime.has("install")
    )
