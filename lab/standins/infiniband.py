"""ConnectX adapters as sysfs and /dev show them, and containerd's limit on locked memory. No data passes."""

import os
import re
import stat
import subprocess
from pathlib import Path

from lab.standins import shield

DEVICES = Path("/sys/bus/pci/devices")
MISC = Path("/sys/class/misc")
MODULES = ("mlx5_ib", "ib_uverbs", "ib_umad", "rdma_ucm")
PORT = {"state": "4: ACTIVE", "phys_state": "5: LinkUp", "rate": "400 Gb/sec (4X NDR)", "link_layer": "InfiniBand"}
LIBRARY = Path("/usr/lib/liblab-memlock.so")
UNLIMITED = Path("/run/lab/memlock")  # there while containerd runs as if with no limit


def _write(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text + "\n")


def _device(name: str, mode: int) -> None:
    path = Path("/dev/infiniband", name)
    path.parent.mkdir(exist_ok=True)
    if not path.exists():
        os.mknod(path, stat.S_IFCHR, os.makedev(1, 3))
        path.chmod(mode)


def attach(slots: list[str]) -> None:
    """Put them on the bus, as network devices alone."""
    if slots:
        shield.blank(MISC)
        _write(DEVICES.with_name("drivers") / "mlx5_core", {})
        (DEVICES.with_name("drivers") / "mlx5_core/module").symlink_to("../../../../module/mlx5_core")
    for slot in slots:
        _write(DEVICES / slot, {"vendor": "0x15b3", "device": "0x1021", "class": "0x020700"})
        (DEVICES / slot / "driver").symlink_to("../../drivers/mlx5_core")


def show(slots: list[str], loaded: set[str]) -> None:
    """Add what the loaded modules give."""
    if "rdma_ucm" in loaded:
        _write(MISC / "rdma_cm", {})
        _device("rdma_cm", 0o666)
    for number, slot in enumerate(slots if "mlx5_ib" in loaded else []):
        _write(DEVICES / slot / f"infiniband/mlx5_{number}/ports/1", PORT)
        if "ib_uverbs" in loaded:
            _write(DEVICES / slot / f"infiniband_verbs/uverbs{number}", {})
            _device(f"uverbs{number}", 0o666)
        for kind in ("umad", "issm") if "ib_umad" in loaded else ():
            _write(DEVICES / slot / f"infiniband_mad/{kind}{number}", {})
            _device(f"{kind}{number}", 0o600)


def memlock(words: list[str]) -> None:
    """As containerd starts, given its process: have it show the limit that systemd was asked to set."""
    asked = subprocess.check_output(
        ["systemctl", "show", "--value", "--property=LimitMEMLOCK", "containerd"], text=True
    )
    UNLIMITED.unlink(missing_ok=True)
    if asked.strip() == "infinity":
        limits = Path("/proc", words[0], "limits")
        shield.cover(limits, re.sub(r"(Max locked memory +)\d+ +\d+", r"\1unlimited unlimited", limits.read_text()))
        UNLIMITED.touch()
