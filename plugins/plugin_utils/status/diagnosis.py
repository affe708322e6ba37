"""Names the first layer of a node that is broken, with the evidence and the fix."""

from dataclasses import dataclass

from .. import classes
from ..classes import vendors
from ..classes.base import NodeClass, Vendor
from ..cluster import nodes
from ..errors import FleetError
from ..plan import runtime_choice, toolkit
from ..plan.driver import state
from ..plan.driver.holders import FABRIC_MANAGER
from ..plan.model import Host
from ..values import Data
from .cluster import Cluster

Fault = tuple[str, str] | None  # the evidence and the fix

_SITE = "Run site.yml."


@dataclass(frozen=True)
class Case:
    """What is known of one node. Without `host` or `cluster`, the layers that need it are not judged."""

    name: str
    host: Host | None
    cluster: Cluster | None
    node_class: NodeClass | None  # the one that the Node is labelled with
    has_gpus: bool  # it is meant to serve some
    expected: dict[str, int]

    @property
    def node(self) -> Data | None:
        return self.cluster.snapshot.nodes.get(self.name) if self.cluster else None

    @property
    def vendor(self) -> Vendor | None:
        return self.node_class.vendor if self.node_class else self.host.vendor if self.host else None


def gpu_resources(node: Data | None, like: NodeClass | None) -> dict[str, int]:
    """Those of our classes for the same maker, and NVIDIA's others. One whose plugin has gone is there with 0."""
    names = nodes.resource_names(node)
    nvidias = [name for name in names if name.startswith("nvidia.com/gpu")]
    ours = [*classes.resources_among(names, like), *([] if like and like.vendor else nvidias)]
    return {name: nodes.allocatable(node or {}, name) for name in ours}


def _pci(host: Host) -> Fault:
    fix = "Power the host off and on. If that does not help, check the card's seat and power, and dmesg for Xid 79."
    lost = [card["address"] for card in host.cards if card["lost"]]
    if lost:
        return f"the card at {', '.join(lost)} has fallen off the bus", fix
    listed = len(host.facts["driver"]["smi"]["gpus"])
    if len(host.cards) < max(listed, 1):
        return f"the bus has {len(host.cards)} NVIDIA card(s)" + (
            f", and the driver knew {listed}" if listed else ""
        ), fix
    return None


def _module(host: Host) -> Fault:
    driver, kernel = host.facts["driver"], host.facts["system"]["kernel"]
    others = sorted({card["driver"] for card in host.cards} - {"", "nvidia"})
    if others:
        return f"a card is bound to {others[0]}", "Run site.yml, which disables it."
    if driver["loaded"]:
        return None
    if not driver["on_disk"]:
        return f"kernel {kernel} has no nvidia module", "Run site.yml, which builds it."
    signed = " This kernel loads only signed modules." if host.facts["system"]["signed_modules_only"] else ""
    return f"module {driver['on_disk']} is not loaded", f"Run modprobe nvidia, and read dmesg if it fails.{signed}"


def _nvml(host: Host) -> Fault:
    driver, fault = host.facts["driver"], state.fault(host)
    if fault and driver["library"] not in ("", driver["loaded"]):
        return (
            f"module {driver['loaded']} is loaded, but the library is {driver['library']}",
            "Reboot with maintenance.yml and gpu_maintenance_reboot=true.",
        )
    return (fault, "Look for NVRM and Xid lines in dmesg, and reboot with maintenance.yml.") if fault else None


def _fabric(host: Host) -> Fault:
    if not host.facts["nvswitches"] and not host.facts["switch_bridges"]:
        return None
    fix = f"See journalctl -u {FABRIC_MANAGER}. site.yml installs the driver's own version and starts it."
    error = host.facts["driver"].get("cuda_error")
    if error:
        return f"CUDA does not start: {error}", fix
    # Where CUDA starts without it, the switches are managed from elsewhere, as in a virtual machine.
    if error is None and not host.facts["services"][FABRIC_MANAGER]["active"]:
        return "the cards are on an NVSwitch, and Fabric Manager is not running", fix
    return None


def _runtime(case: Case, host: Host) -> Fault:
    try:
        name = runtime_choice.choose(host, None)
    except FleetError:
        return None  # one that we can't read, which kubelet's state will show if it is broken
    if name == "none":
        return None
    loaded = host.facts["runtime"][name]["loaded"]
    if not loaded:
        return f"{name} does not answer", f"See journalctl -u {name.replace('-', '')}. {_SITE}"
    if not case.has_gpus or case.vendor:
        return None
    has_nvidia = "nvidia" in loaded.get("names", loaded.get("systemd_cgroup", {}))
    if not has_nvidia and not host.facts["toolkit"]["cdi"]:
        return f"{name} has no nvidia runtime", _SITE
    if case.node_class and not toolkit.working_version(host):
        return "the container toolkit does not work", _SITE
    wants_default = case.node_class and case.node_class.default_runtime == "nvidia" and host.settings["runtime_default"]
    if wants_default and loaded["default"] != "nvidia":
        return f"the default runtime of {name} is {loaded['default']}, not nvidia", _SITE
    return None


def _kubelet(case: Case) -> Fault:
    if case.host and not case.host.joined and case.node is None:
        return "the host has not joined the cluster", _SITE
    fix = "See journalctl -u kubelet on the host."
    if case.host and case.host.joined and not case.host.facts["kubelet"]["active"]:
        return "kubelet is not running", f"{fix} site.yml starts it."
    reason = nodes.not_ready(case.node) if case.cluster else ""
    return (reason, fix) if reason else None


def _plugin(case: Case, cluster: Cluster, node: Data) -> Fault:
    pods = cluster.plugin_pods(case.name)
    for pod in pods:
        if not nodes.is_ready(pod):
            where = f"{pod['metadata']['name']} -n {pod['metadata']['namespace']}"
            return f"{nodes.title(pod)} is not ready ({nodes.trouble(pod)})", f"See kubectl logs {where}."
    if case.node_class and not pods:
        return "no device plugin runs on the node", _SITE
    fix = "Read the plugin's log, and dmesg for Xid lines. Deleting its pod makes it count the cards again."
    offered = [name for name, count in gpu_resources(node, case.node_class).items() if count]
    for name, count in (case.expected or {name: nodes.capacity(node, name) for name in offered}).items():
        if nodes.allocatable(node, name) != count:
            return f"{name} is {nodes.allocatable(node, name)}, not {count}", fix
    return None if offered else ("the node offers no GPU", fix if pods else _SITE)


_ON_HOST = {"pci": _pci, "module": _module, "nvml": _nvml, "fabric": _fabric}


def _on_host(case: Case, host: Host) -> dict[str, Fault]:
    if vendor := case.vendor:
        errors = vendors.faults(vendor, vendor.cards(host.facts))
        parts = {layer: str(error).partition("\n") for layer, error in errors.items()}
        return {layer: (found, fix.strip()) for layer, (found, __, fix) in parts.items()}
    drives_cards = case.has_gpus or (host.cards and host.facts["driver"]["library"])
    return {layer: judge(host) for layer, judge in _ON_HOST.items()} if drives_cards else {}


def first_fault(case: Case) -> Data | None:
    host, cluster, node = case.host, case.cluster, case.node
    found = _on_host(case, host) if host else {}
    found["runtime"] = _runtime(case, host) if host and host.joined else None
    found["kubelet"] = _kubelet(case)
    if cluster and node and case.has_gpus:
        found.update(plugin=_plugin(case, cluster, node), scheduler=cluster.scheduler_fault(case.node_class))
    faults = ({"layer": layer, "evidence": fault[0], "fix": fault[1]} for layer, fault in found.items() if fault)
    return next(faults, None)
