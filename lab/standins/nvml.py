"""What NVIDIA's management library would report."""

import json
from pathlib import Path
from typing import Any

from lab.standins import kernel, mig

# Where the nvidia runtime puts a container's view of the driver.
INJECTED = Path("/.nvidia/view.json")
PERSISTENCED = Path("/var/run/nvidia-persistenced/nvidia-persistenced.pid")
FABRIC_MANAGER = Path("/var/run/nvidia-fabricmanager/nv-fabricmanager.pid")
CUDA_VERSIONS = {"470": "11.4", "550": "12.4", "570": "12.8", "580": "13.0"}
NO_DEVICE, SYSTEM_NOT_READY, DRIVER_MISMATCH = 100, 802, 803


def command_line(pid_file: Path) -> list[str]:
    """Return the words of the process that a file names, or none if it has ended."""
    try:
        return Path(f"/proc/{int(pid_file.read_text())}/cmdline").read_text().split("\0")[:-1]
    except (OSError, ValueError):
        return []


def cuda_version(driver: str) -> str:
    """Return the newest CUDA that a driver supports."""
    return CUDA_VERSIONS[driver.partition(".")[0]]


def view() -> dict[str, Any]:
    """Return the loaded module's version, the library's version and the cards that this process may see."""
    if INJECTED.exists():
        return json.loads(INJECTED.read_text())
    if not kernel.loaded("nvidia"):
        return {"module": None, "library": kernel.library_version(), "cards": []}
    proprietary = "P" in (kernel.MODULES / "nvidia/taint").read_text()
    bound = [card for card in kernel.profile()["cards"] if (kernel.PROC_DRIVER / "gpus" / card["slot"]).exists()]
    daemon = command_line(PERSISTENCED)
    return {
        "module": (kernel.MODULES / "nvidia/version").read_text().strip(),
        "library": kernel.library_version(),
        "cards": [mig.described(card) for card in bound if card.get("proprietary", True) or not proprietary],
        "persistent": bool(daemon) and "--no-persistence-mode" not in daemon,
    }


def problem(seen: dict[str, Any]) -> str | None:
    """Return why the container toolkit can't use the driver, if it can't."""
    if not seen["library"]:
        return "load library failed: libnvidia-ml.so.1: cannot open shared object"
    if not seen["module"]:
        return "nvml error: driver not loaded"
    if seen["module"] != seen["library"]:
        return "nvml error: driver/library version mismatch"
    return None


def cuda_init(_words: list[str]) -> None:
    """Print cuInit's result and the number of cards, for libcuda.c."""
    kernel.load_on_demand("nvidia_uvm")
    seen, status = view(), 0
    if not seen["cards"]:
        status = NO_DEVICE
    elif seen["module"] != seen["library"]:
        status = DRIVER_MISMATCH
    elif kernel.profile()["switches"] and not command_line(FABRIC_MANAGER):
        status = SYSTEM_NOT_READY
    print(status, len(seen["cards"]))
