"""The simulated kernel: which modules are loaded, and what /sys, /proc and /dev show for them."""

import json
import os
import shutil
import stat
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from lab.standins import infiniband, sickness, signing, usage

SETTINGS = Path("/etc/lab")
MODULES = Path("/sys/module")
PCI = Path("/sys/bus/pci")
PROC_DRIVER = Path("/proc/driver/nvidia")
PROC_SWITCHES = Path("/proc/driver/nvidia-nvswitch")
LIBRARY = Path("/usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1")
CUDA_LIBRARY = LIBRARY.with_name("libcuda.so.1")
# What containers share with their host: usage.py's files, and one that is there while nvidia_uvm is loaded.
USAGE = Path("/run/lab/cards")
UVM = "uvm"
NVIDIA_DEPENDANTS = ("nvidia_uvm", "nvidia_modeset", "nvidia_drm")
SHIPPED = ("overlay", "br_netfilter", "nouveau")
# The kernel's own drivers for the cards: each one's fault, and its name on the PCI bus.
RIVALS = {"nouveau": ("nouveau", "nouveau"), "nova_core": ("nova", "NovaCore")}


class ModuleError(Exception):
    """A refusal, in kmod's words."""


def profile() -> dict[str, Any]:
    """Return the host's address and cards."""
    return json.loads((SETTINGS / "profile.json").read_text())


def has_fault(name: str) -> bool:
    """Tell whether /etc/lab/faults names a fault."""
    return name in (SETTINGS / "faults").read_text().split()


def loaded(name: str) -> bool:
    """Tell whether a module is loaded."""
    return (MODULES / name / "refcnt").exists()


def library_version() -> str | None:
    """Return the version of the installed NVML library."""
    return LIBRARY.resolve().name.removeprefix("libnvidia-ml.so.") if LIBRARY.exists() else None


def modinfo(name: str, field: str, release: str = "") -> str:
    """Ask the real kmod about an installed module; the answer is empty if there is none."""
    ask = ["/sbin/modinfo", "-F", field, "-k", release or os.uname().release, name]
    return subprocess.run(ask, capture_output=True, text=True, check=False).stdout.strip()


def holds_a_card(module: str) -> bool:
    """Say whether a module is bound to a device. One that is only loaded is in nobody's way."""
    return any(link.readlink().name == module for link in PCI.glob("devices/*/driver/module"))


def open_devices() -> int:
    """Count the descriptors that processes have of NVIDIA's devices."""
    count = 0
    for process in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError):
            for descriptor in os.scandir(f"/proc/{process}/fd"):
                count += os.readlink(descriptor).startswith("/dev/nvidia")  # noqa: PTH115
    return count


def dependants(name: str) -> list[str]:
    """Return the loaded modules that need this one."""
    return [other for other in NVIDIA_DEPENDANTS if name == "nvidia" and loaded(other)]


def users(name: str) -> int:
    """Return a module's use count."""
    if name == "nvidia":
        return len(dependants(name)) + open_devices()
    return int(name == "nouveau" and has_fault("nouveau-busy"))


def _count(name: str) -> None:
    temporary = MODULES / name / f".refcnt{os.getpid()}"
    temporary.write_text(f"{users(name)}\n")
    temporary.replace(MODULES / name / "refcnt")


def keep_counting(_words: list[str]) -> None:
    """Keep nvidia's refcnt in step with the processes that hold its devices."""
    while True:
        if loaded("nvidia"):
            with suppress(OSError):
                _count("nvidia")
        time.sleep(1)


def make_device(name: str) -> None:
    """Make a device node that is /dev/null under another name."""
    path = Path("/dev", name)
    path.unlink(missing_ok=True)
    os.mknod(path, stat.S_IFCHR, os.makedev(1, 3))
    path.chmod(0o666)


def _bind(module: str, cards: list[dict[str, Any]]) -> None:
    driver = RIVALS[module][1] if module in RIVALS else module
    if not (PCI / "drivers" / driver).exists():
        (PCI / "drivers" / driver).mkdir(parents=True)
        (PCI / "drivers" / driver / "module").symlink_to(f"../../../../module/{module}")
    for card in cards:
        (PCI / "devices" / card["slot"] / "driver").symlink_to(f"../../drivers/{driver}")


def _start_nvidia(copy: str) -> None:
    version, is_open = copy or modinfo("nvidia", "version"), "GPL" in modinfo("nvidia", "license")
    branch = int(version.partition(".")[0])
    cards = [card for card in profile()["cards"] if branch >= card["since"] and (card["open"] or not is_open)]
    if any(map(holds_a_card, RIVALS)) or not cards:
        raise ModuleError("ERROR: could not insert 'nvidia': No such device")
    _bind("nvidia", cards)
    sickness.log(f"NVRM: loading NVIDIA UNIX x86_64 Kernel Module  {version}")
    for card in cards:
        make_device(f"nvidia{card['minor']}")
        (PROC_DRIVER / "gpus" / card["slot"]).mkdir(parents=True)
        information = f"Model: \t\t {card['name']}\nGPU UUID: \t {card['uuid']}\nDevice Minor: \t {card['minor']}\n"
        (PROC_DRIVER / "gpus" / card["slot"] / "information").write_text(information)
    make_device("nvidiactl")
    usage.prepare(USAGE, [card["slot"] for card in cards])
    (PROC_SWITCHES / "devices").mkdir(parents=True)
    for number, slot in enumerate(profile()["switches"]):
        make_device(f"nvidia-nvswitch{number}")
        (PROC_SWITCHES / "devices" / slot).mkdir()
    kind = f"Open Kernel Module for x86_64  {version}  Release Build" if is_open else f"x86_64 Kernel Module  {version}"
    (PROC_DRIVER / "version").write_text(
        f"NVRM version: NVIDIA UNIX {kind}  Thu Jan  1 00:00:00 UTC 2026\n"
        "GCC version:  gcc version 12.2.0 (Debian 12.2.0-14) \n"
    )
    (MODULES / "nvidia").mkdir(exist_ok=True)
    (MODULES / "nvidia/version").write_text(version + "\n")
    (MODULES / "nvidia/taint").write_text("OE\n" if is_open else "POE\n")


def _shipped(name: str) -> bool:
    if name in infiniband.MODULES:
        return bool(profile()["adapters"])
    return name in SHIPPED or (name == "nova_core" and has_fault("nova"))


def require(name: str) -> None:
    """Raise unless the running kernel has a module of that name."""
    if not _shipped(name) and not modinfo(name, "filename"):
        raise ModuleError(f"FATAL: Module {name} not found in directory /lib/modules/{os.uname().release}")


def load(name: str, copy: str = "") -> None:
    """Load a module, and nvidia first if it needs that. `copy` is the version of nvidia that the initramfs has."""
    if loaded(name):
        return
    require(name)
    if name in NVIDIA_DEPENDANTS:
        load("nvidia")
    if signing.VARIABLE.exists() and not _shipped(name) and not signing.accepted(Path(modinfo(name, "filename"))):
        raise ModuleError(f"ERROR: could not insert '{name}': Key was rejected by service")
    if name == "nvidia":
        _start_nvidia(copy)
    elif name == "nvidia_uvm":
        make_device("nvidia-uvm")
        (USAGE / UVM).touch()
    elif name in RIVALS and not any(map(loaded, ("nvidia", *RIVALS))):
        _bind(name, profile()["cards"])
    (MODULES / name).mkdir(exist_ok=True)
    (MODULES / name / "initstate").write_text("live\n")
    _count(name)
    if name in infiniband.MODULES:
        infiniband.show(profile()["adapters"], set(filter(loaded, infiniband.MODULES)))
    if name in NVIDIA_DEPENDANTS:
        _count("nvidia")


def load_on_demand(name: str) -> None:
    """Try to load a module, as NVIDIA's libraries do when they are first used. Here that takes root."""
    if os.geteuid() == 0:
        with suppress(ModuleError):
            load(name)


def unload(name: str) -> None:
    """Unload a module that nothing uses."""
    if not loaded(name):
        return
    if users(name):
        raise ModuleError(f"FATAL: Module {name} is in use.")
    shutil.rmtree(MODULES / name)
    for driver in PCI.glob("devices/*/driver"):
        if (driver / "module").readlink().name == name:
            driver.unlink()
    if name == "nvidia_uvm":
        (USAGE / UVM).unlink()
    if name == "nvidia":
        sickness.cure(sickness.CURED_BY_RESET, profile()["cards"][-1]["slot"])
        shutil.rmtree(USAGE)
        shutil.rmtree(PROC_DRIVER)
        shutil.rmtree(PROC_SWITCHES)
        for device in Path("/dev").glob("nvidia*"):
            device.unlink()
    elif name in NVIDIA_DEPENDANTS:
        _count("nvidia")
