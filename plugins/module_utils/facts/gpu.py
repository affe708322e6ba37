"""The cards, and the state of NVIDIA's driver."""

import contextlib
import os
import re
from typing import List

from .. import cards, initramfs
from ..machine import NOT_FOUND, TIMED_OUT, Facts, Machine, Result
from ..prebuilt import source
from . import kernels, users
from .kernels import DRIVER_VERSION as _VERSION

CONTAINER_ROOT = "/run/nvidia/driver"  # where the GPU Operator's driver container shows its files
RIVAL_MODULES = ("nouveau", "nova_drm", "nova", "nova_core")

_NVIDIA, MELLANOX = "0x10de", "0x15b3"
_VGA, _HEADLESS = "0x0300", "0x0302"
# AMD's and Intel's. AMD's cards without an output call themselves accelerators.
_OTHER_CLASSES = {"0x1002": ("0x03", "0x12"), "0x8086": ("0x03",)}
_NVSWITCHES = ("0x1af1", "0x22a3")
# In the order in which they can be unloaded.
_MODULES = ("nvidia_fs", "nvidia_peermem", "nvidia_drm", "nvidia_modeset", "nvidia_uvm", "nvidia")
_NOT_RUNNABLE = 126  # chroot's exit code
_NONE_FOUND = 6  # nvidia-smi's exit code
_VIRTUAL = re.compile(r"-\d+[ABCQ](ME)?$")  # a vGPU is named after its profile, such as A10-24Q
_NOT_LOADED = {"gpus": [], "error": "the nvidia module is not loaded"}


def pci(machine: Machine) -> Facts:
    found: List[Facts] = []
    others: List[Facts] = []
    bridges: List[str] = []
    switches = 0
    for folder in machine.glob("/sys/bus/pci/devices/*"):
        vendor = machine.read(folder + "/vendor").strip()
        if vendor in _OTHER_CLASSES and machine.read(folder + "/class").startswith(_OTHER_CLASSES[vendor]):
            functions = int(machine.read(folder + "/sriov_numvfs") or 0)
            others.append(
                dict(
                    _card(machine, folder),
                    vendor=vendor[2:],
                    functions=functions,
                    partition=_partition(machine, folder),
                )
            )
        bridges += [folder] * (vendor == MELLANOX)
        if vendor != _NVIDIA:
            continue
        device = machine.read(folder + "/device").strip()
        switches += device in _NVSWITCHES
        kind = machine.read(folder + "/class")[:6]
        if kind in (_VGA, _HEADLESS):
            found.append(dict(_card(machine, folder), vga=kind == _VGA))
    pci_ids = machine.read("/usr/share/misc/pci.ids") or machine.read("/usr/share/hwdata/pci.ids") if found else ""
    for card in found:
        card.update(model=cards.model(card["device"], pci_ids), architecture=cards.architecture(card["device"]))
    blackwell = any(card["architecture"] == "Blackwell" for card in found)
    managed = blackwell and any(manages_switches(machine, folder) for folder in bridges)
    return {"cards": found, "other_cards": others, "nvswitches": switches, "switch_bridges": managed}


def manages_switches(machine: Machine, folder: str) -> bool:
    """On Blackwell boards the switches are not on the PCI bus, but behind ConnectX bridges that carry this mark."""
    with contextlib.suppress(OSError):  # many adapters fail the read
        return "SW_MNG" in machine.read(folder + "/vpd")
    return False


def _card(machine: Machine, folder: str) -> Facts:
    return {
        "address": os.path.basename(folder),
        "device": machine.read(folder + "/device").strip()[2:],
        "driver": os.path.basename(machine.link(folder + "/driver")),
        "lost": _is_lost(machine, folder),
    }


def _partition(machine: Machine, folder: str) -> str:
    """amdgpu refuses the read while the card is being reset."""
    with contextlib.suppress(OSError):
        return machine.read(folder + "/current_compute_partition").strip().upper()
    return ""


def _is_lost(machine: Machine, folder: str) -> bool:
    """sysfs remembers a card that has fallen off the bus, but its config space then reads as all ones."""
    with contextlib.suppress(FileNotFoundError), open(machine.root + folder + "/config", "rb", 0) as stream:
        return stream.read(4) == b"\xff" * 4
    return False


def loaded_version(machine: Machine) -> str:
    found = re.search(r"^NVRM version:.*?\s({})\s".format(_VERSION), machine.read("/proc/driver/nvidia/version"), re.M)
    return found.group(1) if found else ""


def root(machine: Machine) -> str:
    """Return where the driver's programs and libraries lie, if that is a container's tree and not the host's."""
    contained = machine.exists(CONTAINER_ROOT + "/usr/bin/nvidia-smi") and not machine.which("nvidia-smi")
    return CONTAINER_ROOT if contained else ""


def nvidia_smi(machine: Machine, words: List[str], timeout: int) -> Result:
    tree = root(machine)
    return machine.run([*(["chroot", tree] if tree else []), "nvidia-smi", *words], timeout=timeout)


def driver(machine: Machine, kernel: str, smi_timeout: int) -> Facts:
    loaded = loaded_version(machine)
    given = users.containers(machine) if loaded else []
    next_boot = kernels.next_boot(machine, kernel)
    states = {release: kernels.kernel(machine, release) for release in dict.fromkeys([kernel, next_boot])}
    licence = kernels.module_field(machine, kernel, "license") if states[kernel]["module"] else ""
    return {
        "loaded": loaded,
        "root": root(machine),
        "on_disk": states[kernel]["module"],
        "library": _library(machine),
        "module_type": licence and ("open" if "GPL" in licence else "proprietary"),
        # With no module loaded, nvidia-smi would load it, and observing must change nothing.
        "smi": smi(machine, loaded, smi_timeout) if loaded else _NOT_LOADED,
        "dkms": kernels.dkms(machine),
        "runfile": bool(machine.which("nvidia-uninstall")),
        "staged": machine.glob("/var/cache/gpufleet/nvidia-driver-*.run"),
        "prebuilt": bool(source.ours(machine) or source.spent(machine)),
        "kernels": states,
        "next_boot": next_boot,
        "initramfs_tool": next((tool for tool in initramfs.TOOLS if machine.which(tool)), ""),
        "modules": [name for name in _MODULES if machine.exists("/sys/module/" + name)],
        # Other people's modules that keep the driver loaded, such as gdrdrv.
        "dependent_modules": sorted(
            set(map(os.path.basename, machine.glob("/sys/module/nvidia/holders/*"))) - set(_MODULES)
        ),
        "rivals": {
            name: int(machine.read("/sys/module/{}/refcnt".format(name)) or 0)
            for name in RIVAL_MODULES
            if machine.exists("/sys/module/" + name)
        },
        "holders": users.holders(machine) if loaded else [],
        "in_containers": bool(given),
        "in_pods": sorted({container["pod"] for container in given} - {""}),
        "persistenced": machine.which("nvidia-persistenced"),
    }


def _library(machine: Machine) -> str:
    path = re.search(r"libnvidia-ml\.so\.1 \(libc6,[^)]*\) => (\S+)", machine.run(["ldconfig", "-p"]).out)
    version = path and re.search(r"\.so\.({})$".format(_VERSION), machine.resolve(path.group(1)))
    return version.group(1) if version else ""


def smi(machine: Machine, version: str, timeout: int) -> Facts:
    fields = ["uuid", "name", "memory.total", "driver_version", "pci.bus_id"]
    if version[:3] >= "450":  # one field that it does not know fails the whole query
        fields.append("mig.mode.current")
    fields += ["compute_mode", "pstate", "temperature.gpu"]  # a card that needs a reset says so in the last two
    if version[:3] >= "510":
        fields.append("compute_cap")
    query = ["--query-gpu=" + ",".join(fields), "--format=csv,noheader,nounits"]
    result = nvidia_smi(machine, query, timeout)
    if result.rc in (_NOT_RUNNABLE, NOT_FOUND) and root(machine):  # which says nothing of the driver
        return {"gpus": [], "error": "", "unasked": True}
    rows = [dict(zip(fields, map(str.strip, line.split(",")))) for line in result.out.splitlines()]
    gpus = [_gpu(row) for row in rows if "pci.bus_id" in row and row["uuid"].startswith("GPU-")]
    error = " ".join(result.tail(3).split()) or "it exited with {}".format(result.rc) if result.rc else ""
    if any(gpu["mig"] for gpu in gpus):
        _add_instances(machine, gpus, timeout)
    unlicensed = _unlicensed(machine, timeout) if any(gpu["virtual"] for gpu in gpus) else ""
    return {"gpus": gpus, "error": error, "unlicensed": unlicensed, "timed_out": result.rc == TIMED_OUT}


def _gpu(row: Facts) -> Facts:
    return {
        "uuid": row["uuid"],
        "name": row["name"],
        # It is [N/A] where a card shares the system's memory.
        "memory_mib": int(row["memory.total"]) if row["memory.total"].isdigit() else 0,
        "bus_id": row["pci.bus_id"],
        "mig": row.get("mig.mode.current") == "Enabled",
        "has_mig": row.get("mig.mode.current") in ("Enabled", "Disabled"),
        "virtual": bool(_VIRTUAL.search(row["name"])),
        "compute_mode": row.get("compute_mode", ""),
        "capability": row.get("compute_cap", ""),
        "needs_reset": any("requires reset" in cell for cell in row.values()),
    }


def _unlicensed(machine: Machine, timeout: int) -> str:
    """Only the whole report has a vGPU's licence, and that is slow."""
    status = re.search(r"License Status\s*: (Unlicensed.*)", nvidia_smi(machine, ["-q"], timeout).out)
    return status.group(1).strip() if status else ""


def _add_instances(machine: Machine, gpus: List[Facts], timeout: int) -> None:
    """Name each card's GPU `instances`, and the `devices` that compute instances make of them; or why `unread`."""
    table, cards_and_devices = (nvidia_smi(machine, ask, timeout) for ask in (["mig", "-lgi"], ["-L"]))
    listing = re.split(r"^GPU \d+:", cards_and_devices.out, flags=re.M)
    failed = [each for each, fine in ((table, (0, _NONE_FOUND)), (cards_and_devices, (0,))) if each.rc not in fine]
    for index, gpu in enumerate(gpus):
        if failed:
            gpu["unread"] = failed[0].tail(1) or "nvidia-smi exited with {}".format(failed[0].rc)
            continue
        gpu["instances"] = re.findall(r"^\|\s+{}\s+MIG (\S+)".format(index), table.out, re.M)
        gpu["devices"] = re.findall(r"^\s+MIG (\S+)", "".join(part for part in listing if gpu["uuid"] in part), re.M)
