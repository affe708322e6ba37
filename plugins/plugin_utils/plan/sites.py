"""Tells a class what it may know of a host."""

from dataclasses import replace

from ...module_utils import cards
from ..classes import metrics, vendors
from ..classes.base import NAMESPACE, NodeClass, Plugin, Site
from ..marks import CONTROL_PLANE_LABELS
from ..values import Data, dig
from . import isolation, layout, runtime_choice
from .model import Host
from .target import Target


def memory(host: Host) -> tuple[list[int], bool]:
    """Return each card's MiB, and whether that is measured. Until the driver runs, it is the least of its model."""
    gpus = host.gpus
    if host.vendor:
        return [], True
    if len(gpus) == len(host.cards):
        return [gpu["memory_mib"] for gpu in gpus], True
    return [cards.least_memory_mib(card["device"]) for card in host.cards], False


def require_cards(host: Host) -> None:
    """For cards that are not NVIDIA's, which no driver's layer looks after."""
    faults = vendors.faults(host.vendor, host.class_cards) if host.vendor else {}
    if faults:
        raise next(iter(faults.values()))


def resources(host: Host, node_class: NodeClass) -> dict[str, int]:
    return node_class.offers(host.settings, host.class_cards, memory(host)[0])


def plugin(node_class: NodeClass, site: Site) -> Plugin:
    """Return all that runs on the node for its class."""
    return metrics.beside(node_class.plugin(site), node_class, site)


def describe(host: Host, target: Target, driver: str = "") -> Site:
    snapshot, kubelet = target.snapshot, host.facts["kubelet"]
    nodes = snapshot.nodes if snapshot else {}
    runtime = runtime_choice.choose(host, target)
    own_driver = kubelet["flags"].get("cgroup-driver") or kubelet["config"].get("cgroupDriver") or "cgroupfs"
    new_driver = runtime != "none" and runtime_choice.cgroup_driver(host, runtime)
    return Site(
        settings=host.settings,
        cards=host.class_cards,
        driver=driver or host.facts["driver"]["loaded"],
        kubernetes=target.version,
        runtime=runtime,
        runtime_version=dig(host.facts["runtime"], runtime, "version", default=""),
        cri_socket=runtime_choice.cri_socket(host, runtime, target) if runtime != "none" else "",
        cgroup_driver=own_driver if host.joined else new_driver or target.cgroup_driver,
        cgroup_version=host.facts["system"]["cgroup_version"],
        kubelet_root=kubelet["flags"].get("root-dir", "/var/lib/kubelet"),
        labels=dig(nodes.get(host.node_name), "metadata", "labels", default={}),
        deployed=lambda name: snapshot.daemon_set(NAMESPACE, name) if snapshot else None,
        offering=lambda resource: next(
            (name for name, node in nodes.items() if dig(node, "status", "allocatable", resource) is not None), None
        ),
        fetch=snapshot.fetch if snapshot else lambda path: None,
        image_repository=target.image_repository,
        has_control_planes=not snapshot
        or any(dig(node, "metadata", "labels", CONTROL_PLANE_LABELS[0]) == "" for node in nodes.values()),
        laid_out=host.record(layout.RECORD).get("settings", {}),
        policy_api=target.policy_api,
    )


def in_force(host: Host, node_class: NodeClass, target: Target, deploys: bool = True) -> Host:
    """Return the host with the settings that it takes from the cluster. Only a run that `deploys` changes isolation."""
    site = describe(host, target)
    taken = node_class.in_force(site)
    if not deploys:
        taken["toolkit_isolation"] = isolation.is_in_place(host, node_class, site)
    elif host.settings["toolkit_isolation"] is None:
        taken["toolkit_isolation"] = True
    return host.taking(taken)


def as_deployed(host: Host, node_class: NodeClass, target: Target) -> tuple[Host, Site, Plugin]:
    """Describe the class as the cluster has it, whatever the inventory says."""
    unnamed: Data = {"named": [], "device_plugin_method": None, "device_plugin_values": {}}
    found = in_force(replace(host, settings={**host.settings, **unnamed}), node_class, target, deploys=False)
    site = describe(found, target)
    return host.taking(found.taken), site, plugin(node_class, site)
