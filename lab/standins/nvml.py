"""What NVIDIA's management library would report."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lab.standins import kernel, mig, sickness

# Where the nvidia runtime puts a container's view of the driver. Some of the host's folders are mounted beside it.
INJECTED = Path("/.nvidia/view.json")
PERSISTENCED = Path("/var/run/nvidia-persistenced/nvidia-persistenced.pid")
FABRIC_MANAGER = Path("/var/run/nvidia-fabricmanager/nv-fabricmanager.pid")
CUDA_VERSIONS = {"470": "11.4", "550": "12.4", "570": "12.8", "580": "13.0"}


def command_line(pid_file: Path) -> list[str]:
    """Return the words of the process that a file names, or none if it has ended."""
    try:
        return Path(f"/proc/{int(pid_file.read_text())}/cmdline").read_text().split("\0")[:-1]
    except (OSError, ValueError):
        return []


def cuda_version(driver: str) -> str:
    """Return the newest CUDA that a driver supports."""
    return CUDA_VERSIONS[driver.partition(".")[0]]


def _on_host() -> dict[str, Any]:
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
        "fabric_down": bool(kernel.profile()["switches"]) and not command_line(FABRIC_MANAGER),
    }


def with_faults(seen: dict[str, Any], faults: Sequence[str], last_slot: str) -> dict[str, Any]:
    """Return a view that has the host's faults, some of which only its last card has."""
    of_last = [fault for fault in faults if sickness.OF_LAST_CARD.fullmatch(fault)]
    cards = [{**card, "faults": of_last if card["slot"] == last_slot else []} for card in seen["cards"]]
    return {**seen, "cards": cards, "hmm": "hmm" in faults}


def view() -> dict[str, Any]:
    """Return the loaded module's version, the library's version and the cards that this process may see.

    A container has those as they were when it was made. The faults and nvidia_uvm are the host's of this moment,
    where its folders are mounted.
    """
    injected = INJECTED.exists()
    seen, host = (json.loads(INJECTED.read_text()), INJECTED.parent) if injected else (_on_host(), Path("/"))
    settings, usage = (host / folder.relative_to("/") for folder in (kernel.SETTINGS, kernel.USAGE))
    if not settings.is_dir():
        return seen
    seen |= {"usage": str(usage), "uvm": (usage / kernel.UVM).exists() and Path("/dev/nvidia-uvm").exists()}
    cards = json.loads((settings / "profile.json").read_text())["cards"]
    return with_faults(seen, (settings / "faults").read_text().split(), cards[-1]["slot"] if cards else "")


def problem(seen: dict[str, Any]) -> str | None:
    """Return why the container toolkit can't use the driver, if it can't."""
    if not seen["library"]:
        return "load library failed: libnvidia-ml.so.1: cannot open shared object"
    if not seen["module"]:
        return "nvml error: driver not loaded"
    if seen["module"] != seen["library"]:
        return "nvml error: driver/library version mismatch"
    return None
