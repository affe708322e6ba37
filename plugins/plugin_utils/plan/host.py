"""Runs each layer's planner for one host."""

from collections.abc import Sequence

from .. import marks
from ..classes.base import Plugin
from ..values import Data
from . import (
    cuda,
    driver,
    isolation,
    layout,
    membership,
    mending,
    rollback,
    runtime,
    scheduler,
    sites,
    switch,
    takeover,
    toolkit,
    workload,
)
from . import node as node_planner
from .draft import HOST_LAYERS, LAYERS, Draft
from .model import Disturbs, Host
from .target import Target

_CLASS_LAYERS = ("device_plugin", "node_class", "verify")


def layers_of(scope: str) -> list[str]:
    """`scope` is all, host, or the name of one role."""
    return list({"all": LAYERS, "host": HOST_LAYERS}.get(scope, [scope]))


def needs_cluster(layers: list[str]) -> bool:
    return not set(layers) <= set(HOST_LAYERS)


def plan(host: Host, wanted: Sequence[str], target: Target | None) -> Data:
    """Plan the `wanted` layers, each named after its role. Without a `target`, only the host's own are planned."""
    draft = Draft(host, target, wanted, drains=set(wanted) == set(LAYERS))
    with draft.job.refusing():
        if draft.drains and marks.in_maintenance(draft.node) and host.settings["maintenance"] != "out":
            draft.job.notes.append("The node is in maintenance, so it is left alone, unless gpu_maintenance is out.")
            draft.run("scheduler_policy", scheduler.plan, target)
        else:
            fill(draft)
            if draft.drains or draft.wanted == HOST_LAYERS:
                rollback.prepare(draft)
    return draft.finish()


def fill(draft: Draft) -> None:
    host, target, wanted = draft.host, draft.target, draft.wanted
    # A host role that is run alone is meant for this host, whether or not it has a class.
    nvidia = (host.node_class is not None or not draft.drains) and not host.vendor
    if nvidia and host.settings["driver_state"] == "absent" and "nvidia_driver" in wanted:
        if draft.drains:
            draft.job.refuse("gpu_driver_state is absent, but a GPU node needs a driver.", "Use host.yml to remove it.")
        wanted = draft.wanted = ("nvidia_driver",) * (not draft.drains)
    serves = bool(set(wanted) & set(_CLASS_LAYERS))
    if target and host.node_class and serves:
        with draft.job.refusing():
            draft.host = sites.in_force(host, host.node_class, target, deploys="device_plugin" in wanted)
    elif wanted == ("container_toolkit",) and host.node_class and not host.joined:
        # The plugin that a later role deploys will count on it.
        draft.host = host.taking({"toolkit_isolation": host.settings["toolkit_isolation"] is not False})
    if nvidia:
        draft.run("nvidia_driver", driver.plan)
        draft.run("cuda", cuda.plan, "nvidia_driver" not in wanted)
        draft.run("container_toolkit", toolkit.plan, "nvidia_driver" in wanted or bool(host.facts["driver"]["loaded"]))
    if nvidia or not host.joined:
        draft.run("container_runtime", runtime.plan, target, nvidia)
    if target:
        _in_cluster(draft, target, serves)
    drives = nvidia and "nvidia_driver" in wanted and host.settings["driver_state"] != "absent"
    if drives or (host.node_class and "verify" in wanted):
        mending.require(draft)


def _in_cluster(draft: Draft, target: Target, serves: bool) -> None:
    host, wanted = draft.host, draft.wanted
    draft.run("kubeadm", membership.plan, target)
    plugin = None
    if serves and not draft.job.refusals:
        with draft.job.refusing():
            plugin = _serve(draft, target)
    draft.run("verify", node_planner.proof, plugin, draft.snapshot, bool(draft.steps), _could_break_gpu_pods(draft))
    draft.run("scheduler_policy", scheduler.plan, target)  # last, since it disturbs no pod and so needs no proof
    if draft.node is None and "kubeadm" not in wanted and wanted:
        draft.job.refuse(f"The cluster has no node named {host.node_name}.", "Run the kubeadm role first, or site.yml.")


def _serve(draft: Draft, target: Target) -> Plugin | None:
    node_class, node = draft.host.node_class, draft.node
    if node_class is None:
        return None
    site = sites.describe(draft.host, target, draft.layers["nvidia_driver"].data.get("version", ""))
    plugin = sites.plugin(node_class, site)
    if "node_class" in draft.wanted:
        switch.plan(draft, node_class, plugin)
    draft.run("device_plugin", workload.plugin, node_class, site, plugin, target)
    draft.run("device_plugin", isolation.plan, node_class, site, node, "container_toolkit" in draft.wanted)
    if draft.layers["device_plugin"].has("rescale"):
        draft.record["rescaled"] = True
    if "device_plugin" in draft.wanted and not draft.job.has("join_cards"):
        with draft.layers["device_plugin"].refusing():
            node_class.check_gpus(draft.host.gpus)
    takeover.plan(draft, node_class, site, plugin)
    draft.run("node_class", layout.plan, node_class, draft.reloads)
    draft.parks = draft.parks or draft.splits
    draft.run("node_class", node_planner.node_marks, node_class, plugin, node, draft.parks or draft.unloads)
    return plugin


def _could_break_gpu_pods(draft: Draft) -> bool:
    risky = ("install", "load", "fabric", "cdi")
    if any(step.action.startswith("join") for step in draft.layers["kubeadm"].steps):
        return True  # an old Node says nothing of the host that takes it over
    return any(step.disturbs > Disturbs.NOTHING for step in draft.steps) or any(
        step.action in risky for name in HOST_LAYERS if name != "cuda" for step in draft.layers[name].steps
    )
