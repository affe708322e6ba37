"""NVIDIA's (Mellanox's) network adapters, and what stands between them and the cards."""

import contextlib
import os
import re
import struct
from typing import List, Optional

from ..machine import Facts, Machine
from .gpu import MELLANOX, manages_switches

_PCI = "/sys/bus/pci/devices/"
_NETWORK_CLASS = "0x02"
_ADDRESS = re.compile(r"[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")
_FIRST_EXTENDED, _CONFIG_BYTES = 0x100, 0x1000  # of a device's configuration space
_ACS, _REDIRECTS = 0x000D, 0x000C  # the capability's id; P2P Request Redirect and P2P Completion Redirect


def read(machine: Machine, cards: List[Facts], kernel: str) -> Optional[Facts]:
    """Return None where there is no adapter."""
    folders = [folder for folder in machine.glob(_PCI + "*") if _is_adapter(machine, folder)]
    if any(card["architecture"] == "Blackwell" for card in cards):
        folders = [folder for folder in folders if not manages_switches(machine, folder)]
    if not cards or not folders:
        return None
    endpoints = [*folders, *(_PCI + card["address"] for card in cards)]
    switch_ports = {port for folder in endpoints for port in _ADDRESS.findall(machine.resolve(folder))[1:-1]}
    symbols = "{}/lib/modules/{}/modules.symbols".format(machine.root, kernel)
    return {
        "adapters": [_adapter(machine, folder) for folder in folders],
        "connection_manager": machine.exists("/sys/class/misc/rdma_cm"),
        "exclusive": machine.read("/sys/module/ib_core/parameters/netns_mode").strip() == "N",
        "peer_memory": not machine.run(["grep", "-qsw", "ib_register_peer_memory_client", symbols]).rc,
        "peermem_linked": "ib_" in machine.run(["modinfo", "-F", "depends", "nvidia_peermem", "-k", kernel]).out,
        "redirecting": sorted(port for port in switch_ports if _redirects(machine, port)),
        "translated": any(machine.read(folder + "/iommu_group/type").startswith("DMA") for folder in endpoints),
    }


def _is_adapter(machine: Machine, folder: str) -> bool:
    """A virtual function comes and goes with its pod or guest, and so does whatever vfio-pci holds."""
    return (
        machine.read(folder + "/vendor").strip() == MELLANOX
        and machine.read(folder + "/class").startswith(_NETWORK_CLASS)
        and not machine.link(folder + "/physfn")
        and "vfio" not in os.path.basename(machine.link(folder + "/driver"))
    )


def _names(machine: Machine, pattern: str) -> List[str]:
    return [os.path.basename(path) for path in machine.glob(pattern)]


def _adapter(machine: Machine, folder: str) -> Facts:
    return {
        "address": os.path.basename(folder),
        "device": machine.read(folder + "/device").strip()[2:],
        "driver": os.path.basename(machine.link(folder + "/driver")),
        "verbs": _names(machine, folder + "/infiniband_verbs/uverbs*"),
        "has_umad": bool(machine.glob(folder + "/infiniband_mad/umad*")),
        "ports": [_port(machine, path) for path in machine.glob(folder + "/infiniband/*/ports/*")],
    }


def _of_port(machine: Machine, path: str) -> str:
    """The driver asks the firmware for each of these, and fails the read if that does not answer."""
    with contextlib.suppress(OSError):
        return machine.read(path).strip()
    return ""


def _port(machine: Machine, path: str) -> Facts:
    """The states read as "4: ACTIVE" and "5: LinkUp", and the rate as "400 Gb/sec (4X NDR)"."""
    device, __, number = path.split("/")[-3:]
    rate = re.match(r"\d+(\.\d+)?", _of_port(machine, path + "/rate"))
    return {
        "name": "{}/{}".format(device, number),
        "state": _of_port(machine, path + "/state").partition(": ")[2],
        "physical_state": _of_port(machine, path + "/phys_state").partition(": ")[2],
        "link_layer": _of_port(machine, path + "/link_layer"),
        "gigabits": float(rate.group()) if rate else 0.0,
    }


def _redirects(machine: Machine, port: str) -> bool:
    """Say whether Access Control Services send a switch port's peer traffic up to the processor.

    Only the capabilities' headers are read, since each word costs a transaction on the bus.
    """
    with contextlib.suppress(OSError), open(machine.root + _PCI + port + "/config", "rb", buffering=0) as space:
        offset, seen = _FIRST_EXTENDED, set()
        while _FIRST_EXTENDED <= offset < _CONFIG_BYTES and offset not in seen:
            seen.add(offset)
            header, __, control = struct.unpack("<IHH", os.pread(space.fileno(), 8, offset).ljust(8, b"\0"))
            if header & 0xFFFF == _ACS:
                return bool(control & _REDIRECTS)
            offset = header >> 20 & ~3
    return False
