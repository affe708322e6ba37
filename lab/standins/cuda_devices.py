"""The devices that a process gets from cuInit, and the limits on their memory."""

import json
import re
import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from lab.standins import mig
from lab.standins.cuda_errors import DRIVER_MISMATCH, NO_DEVICE, NOT_INITIALIZED, SYSTEM_NOT_READY, UNKNOWN, CudaError

MIB = 1 << 20
VGPU_LIBRARY = Path("/usr/local/vgpu/libvgpu.so")


class Device(NamedTuple):
    """A card, or one MIG device of it. Sizes are in bytes."""

    card: mig.Card
    uuid: str
    name: str
    zone: int
    memory: int
    total: int  # what the process is told
    limit: int  # what it may use
    through_mps: bool


def _check(view: dict[str, Any]) -> None:
    for failed, code in (
        (not view["cards"], NO_DEVICE),
        (view["module"] != view["library"], DRIVER_MISMATCH),
        (not view["uvm"], UNKNOWN),
        (view.get("hmm"), NOT_INITIALIZED),
        (view.get("fabric_down"), SYSTEM_NOT_READY),
    ):
        if failed:
            raise CudaError(code)


def _vgpu_limit(index: int, variables: Mapping[str, str]) -> int:
    """Return the limit of HAMi's library, which only a library that is there can enforce."""
    text = variables.get(f"CUDA_DEVICE_MEMORY_LIMIT_{index}") or variables.get("CUDA_DEVICE_MEMORY_LIMIT", "")
    found = re.fullmatch(r"(\d+)([kmg]?)", text.lower())
    if not (found and VGPU_LIBRARY.is_file() and VGPU_LIBRARY.stat().st_size):
        return 0
    return int(found[1]) << {"": 0, "k": 10, "m": 20, "g": 30}[found[2]]


def _mps_limits(variables: Mapping[str, str]) -> dict[str, int]:
    """Return a client's MiB on each card. With no daemon, CUDA goes on without MPS."""
    if not (folder := variables.get("CUDA_MPS_PIPE_DIRECTORY")):
        return {}
    with socket.socket(socket.AF_UNIX) as control:
        control.settimeout(10)
        try:
            control.connect(f"{folder}/control")
            with control.makefile() as answer:
                return json.load(answer)
        except (OSError, ValueError):
            return {}


def _all(view: dict[str, Any], variables: Mapping[str, str]) -> list[Device]:
    devices, mps = [], _mps_limits(variables)
    for index, card in enumerate(view["cards"]):
        parts = [(card["uuid"], card["name"], 0, card["memory"])]
        if card.get("mode") == "Enabled":
            parts = [
                (each["uuid"], f"{card['name']} MIG {each['name']}", each["start"] + 1, mig.MEMORY[each["name"]])
                for each in mig.devices(card)
            ]
        for uuid, name, zone, size in parts:
            total = min(size * MIB, _vgpu_limit(index, variables) or view.get("vcuda_mib", size) * MIB)
            limit = min(total, mps.get(uuid, size) * MIB)
            devices.append(Device(card, uuid, name, zone, size * MIB, total, limit, uuid in mps))
    return devices


def _named(devices: list[Device], names: str) -> list[Device]:
    """Apply CUDA_VISIBLE_DEVICES: indexes, or the beginnings of UUIDs, up to the first that names nothing."""
    chosen = []
    for name in map(str.strip, names.split(",")):
        if name.isdecimal():
            fitting = devices[int(name) :]
        elif name.startswith(("GPU-", "MIG-")):
            fitting = [each for each in devices if each.uuid.startswith(name) or each.card["uuid"].startswith(name)]
        else:
            break
        if not fitting or fitting[0] in chosen:
            break
        chosen.append(fitting[0])
    return chosen


def discover(view: dict[str, Any], variables: Mapping[str, str]) -> list[Device]:
    """Return the devices, or raise cuInit's error. A process that could see a MIG device gets only that one."""
    _check(view)
    devices = _all(view, variables)
    if "CUDA_VISIBLE_DEVICES" in variables:
        devices = _named(devices, variables["CUDA_VISIBLE_DEVICES"])
    if not devices:
        raise CudaError(NO_DEVICE)
    return [device for device in devices if device.zone][:1] or devices
