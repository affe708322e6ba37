"""Whether a host is meant for GPUDirect RDMA, and the state of its adapters."""

from collections.abc import Iterator

from ...model.facts import Adapter, Port
from .host import Host

MODULES_FILE = "/etc/modules-load.d/gpufleet-rdma.conf"
PEERMEM = "nvidia_peermem"


def is_set_up(host: Host) -> bool:
    return host.wrote(MODULES_FILE)


def is_wanted(host: Host) -> bool:
    named = host.settings["gpu_rdma"]
    return host.maker.needs("nvidia_driver") and (is_set_up(host) if named is None else named)


def adapters(host: Host) -> list[Adapter]:
    return host.facts["rdma"]["adapters"] if "rdma" in host.facts else []


def usable(host: Host) -> list[Adapter]:
    """Pick those that the device plugin hands out. A function may have RDMA turned off in its firmware."""
    has_manager = "rdma" in host.facts and host.facts["rdma"]["connection_manager"]
    return [each for each in adapters(host) if has_manager and each["verbs"] and each["has_umad"]]


def _is_active(port: Port) -> bool:
    return port["state"] == "ACTIVE"


def _state(port: Port) -> str:
    if port["state"] == "INIT":
        return "INIT, waiting for a subnet manager"
    return ", ".join(filter(None, [port["state"], port["physical_state"]])) or "it does not answer"


def uses_peermem(host: Host) -> bool:
    return PEERMEM in host.facts["own_files"].get(MODULES_FILE, "").split()


def dead_links(host: Host) -> str:
    """An Ethernet port, as for management, does not make up for an InfiniBand fabric that is plugged in and down."""
    ports = [port for each in usable(host) for port in each["ports"]]
    fabric = [port for port in ports if port["link_layer"] == "InfiniBand" and port["physical_state"] != "Disabled"]
    if not ports or any(map(_is_active, fabric or ports)):
        return ""
    states = "; ".join(f"{port['name']} is {_state(port)}" for port in fabric or ports)
    return f"no {'InfiniBand' if fabric else 'RDMA'} port is active: {states}"


def fault(host: Host) -> str:
    """Say why no pod's card could reach another node by RDMA; nothing if one could."""
    if not any(each["ports"] for each in usable(host)):
        return "no adapter has its RDMA devices" if adapters(host) else "the host has no RDMA adapter"
    if uses_peermem(host) and PEERMEM not in host.facts["driver"]["modules"]:
        return f"{PEERMEM} is not loaded"
    return dead_links(host)


def _of_ports(found: list[Adapter]) -> Iterator[str]:
    """A port's peers are the host's others of the same model and link layer."""
    ports = [(each, port) for each in found for port in each["ports"]]
    for adapter, port in ports:
        kind = (adapter["device"], port["link_layer"])
        rates = [
            peer["gigabits"]
            for each, peer in ports
            if (each["device"], peer["link_layer"]) == kind and _is_active(peer)
        ]
        title = f"The RDMA port {port['name']} at {adapter['address']}"
        if not _is_active(port):
            yield f"{title} is down ({_state(port)})."
        elif port["gigabits"] < max(rates):
            yield f"{title} runs at {port['gigabits']:g} Gb/s, and its peers at {max(rates):g}. Check its cable."


def warnings(host: Host) -> list[str]:
    """Say what slows RDMA down. We change none of it."""
    facts, found = host.facts["rdma"], usable(host)
    texts = list(_of_ports(found))
    bare = [each["address"] for each in adapters(host) if each not in found]
    if found and bare:
        texts.append(f"The adapter at {', '.join(bare)} has no RDMA devices, so pods do not get it.")
    if facts["redirecting"]:
        texts.append(
            f"ACS on the PCI switch port {', '.join(facts['redirecting'])} sends traffic between cards and adapters "
            "through the processor, which can slow or hang it. On bare metal, turn ACS off in the firmware."
        )
    if facts["translated"] and host.facts["system"]["machine"] == "x86_64":  # Grace needs its own on
        texts.append(
            "The IOMMU translates the addresses of cards or adapters, which GPUDirect RDMA does not support on bare "
            "metal. Add iommu=pt to the kernel's command line, and reboot."
        )
    return texts
