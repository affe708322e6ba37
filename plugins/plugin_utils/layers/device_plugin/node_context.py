"""Tells a class what it may know of a host."""

from dataclasses import replace
from typing import cast

from ....module_utils import cards, store
from ... import classes
from ...classes.base import NodeClass, NodeContext, Plugin
from ...model.settings import Settings
from ...model.values import dig
from ..common.host import Host
from ..common.target import Target
from ..container_runtime import choice as runtime_choice
from ..container_runtime import releases
from . import isolation


def memory(host: Host) -> tuple[list[int], bool]:
    """Return each card's MiB, and whether that is measured. Until the driver runs, it is the least of its model."""
    gpus = host.gpus
    if not host.maker.needs("nvidia_driver"):
        return [], True
    if len(gpus) == len(host.cards):
        return [gpu["memory_mib"] for gpu in gpus], True
    return [cards.least_memory_mib(card["device"]) for card in host.cards], False


def require_cards(host: Host) -> None:
    """For cards that no driver's role looks after."""
    if faults := host.maker.faults(host.class_cards):
        raise next(iter(faults.values()))


def resources(host: Host, node_class: NodeClass) -> dict[str, int]:
    return node_class.offers(host.settings, host.class_cards, memory(host)[0])


def plugin(node_class: NodeClass, context: NodeContext) -> Plugin:
    """Return all that runs on the node for its class."""
    result = node_class.plugin(context)
    for companion in filter(None, (each(node_class, context) for each in classes.COMPANIONS)):
        result = result.beside(companion)
    return result


def _laid_out(host: Host) -> Settings:
    """The record names each variable without its gpu_."""
    recorded = host.record(store.LAYOUT_RECORD).get("settings", {})
    return cast(Settings, {f"gpu_{key}": value for key, value in recorded.items()})


def describe(host: Host, target: Target, driver: str = "") -> NodeContext:
    snapshot, kubelet = target.snapshot, host.facts["kubelet"]
    nodes = target.cluster.nodes
    runtime = runtime_choice.choose(host, target)
    own_driver = kubelet["flags"].get("cgroup-driver") or kubelet["config"].get("cgroupDriver") or "cgroupfs"
    new_driver = runtime != "none" and runtime_choice.cgroup_driver(host, runtime)
    return NodeContext(
        settings=host.settings,
        cards=host.class_cards,
        driver=driver or host.facts["driver"]["loaded"],
        driver_root=host.facts["driver"]["root"],
        kubernetes=target.version,
        runtime=runtime,
        runtime_version=releases.containerd_of(host, target.version)
        if runtime == "containerd"
        else runtime_choice.version_of(host, runtime),
        cri_socket=runtime_choice.cri_socket(host, runtime, target) if runtime != "none" else "",
        cgroup_driver=own_driver if host.joined else new_driver or target.cgroup_driver,
        cgroup_version=host.facts["system"]["cgroup_version"],
        kubelet_root=host.kubelet_root,
        labels=dig(nodes.get(host.node_name), "metadata", "labels", default={}),
        cluster=target.cluster,
        removed_classes=target.removed_classes,
        image_repository=target.image_repository,
        has_control_planes=not snapshot or snapshot.has_control_planes,
        laid_out=_laid_out(host),
        policy_api=target.policy_api,
    )


def in_force(host: Host, node_class: NodeClass, target: Target, deploys: bool = True) -> Host:
    """Return the host with the settings that it takes from the cluster. Only a run that `deploys` changes isolation."""
    context = describe(host, target)
    taken = node_class.in_force(context)
    if not deploys:
        taken["gpu_toolkit_isolation"] = isolation.is_in_place(host, node_class, context)
    elif host.settings["gpu_toolkit_isolation"] is None:
        taken["gpu_toolkit_isolation"] = True
    return host.taking(taken)


def as_deployed(host: Host, node_class: NodeClass, target: Target) -> tuple[Host, NodeContext, Plugin]:
    """Describe the class as the cluster has it, whatever the inventory says."""
    unnamed: Settings = {"named": [], "gpu_device_plugin_method": None, "gpu_device_plugin_values": {}}
    found = in_force(replace(host, settings={**host.settings, **unnamed}), node_class, target, deploys=False)
    context = describe(found, target)
    return host.taking(found.taken), context, plugin(node_class, context)
