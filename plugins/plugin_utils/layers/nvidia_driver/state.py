"""What a host's facts say of its driver: whether it works, where it came from, and whether it is ours."""

import json
import re
from typing import TypedDict, cast

from ....module_utils import store
from ...model.roles import DriverLayer, DriverMethod
from ..common import compatibility
from ..common.host import Host

RECORD = store.DRIVER_RECORD

_MARKS_A_DRIVER = re.compile(
    r"nvidia-(driver(?!-(local-repo|pinning|assistant))|dkms|kernel-dkms|kernel-open-dkms|open(?!cl)|headless)"
    r"|libnvidia-compute|cuda-drivers|kmod-nvidia(?!-fs)|xorg-x11-drv-nvidia|linux-modules-nvidia-\d{3}"
    r"|nvidia-linux-grid"
)
_COMES_WITH_A_DRIVER = re.compile(r"nvidia-(installer-cleanup|kernel-common|support)|linux-(objects|signatures)-nvidia")
FABRIC_MANAGER = re.compile(r"nvidia-fabric-?manager(-\d+)?")
IMEX = re.compile(r"nvidia-imex(-\d+)?")


def fault(host: Host) -> str:
    """Say what keeps the driver from working; nothing if it works."""
    driver = host.facts["driver"]
    if driver["smi"]["error"]:
        return f"nvidia-smi does not work: {driver['smi']['error']}"
    if len(host.gpus) != len(host.cards) and not driver["smi"].get("unasked"):
        return f"nvidia-smi lists {len(host.gpus)} of the {len(host.cards)} cards on the PCI bus"
    return ""


def is_slow(host: Host) -> bool:
    """Without the persistence daemon each nvidia-smi initialises every card, which takes seconds for each."""
    timed_out = host.facts["driver"]["smi"].get("timed_out")
    return bool(timed_out) and not host.facts["services"]["nvidia-persistenced"]["active"]


def dkms_name(host: Host, version: str) -> str | None:
    """Return `NAME/VERSION` if DKMS has that driver's source."""
    modules = host.facts["driver"]["dkms"]["modules"]
    return next((f"{module['name']}/{version}" for module in modules if module["version"] == version), None)


def in_dkms(host: Host, version: str) -> bool:
    wanted = (version, host.facts["system"]["kernel"], "installed")
    return any((m["version"], m["kernel"], m["state"]) == wanted for m in host.facts["driver"]["dkms"]["modules"])


def present(host: Host) -> str:
    """Return the version that is installed whole, or that DKMS can make whole. A cut-off install is neither."""
    driver = host.facts["driver"]
    library = str(driver["library"])
    if library and (library == driver["on_disk"] or (dkms_name(host, library) and not in_dkms(host, library))):
        return library
    # After an update, prebuilt modules may be there only for the kernel that came with it.
    if (
        library
        and driver["loaded"] not in ("", library)
        and driver["kernels"][driver["next_boot"]]["module"] == library
    ):
        return library
    return driver["loaded"] if not fault(host) and not driver["on_disk"] else ""


def packages(host: Host) -> list[str]:
    """Name every package of a packaged driver. The toolkit's and CUDA's own are told apart by their versions."""
    installed = host.facts["packages"]
    if not any(map(_MARKS_A_DRIVER.match, installed)):
        return []
    return sorted(
        name
        for name, package in installed.items()
        if _MARKS_A_DRIVER.match(name)
        or _COMES_WITH_A_DRIVER.match(name)
        or (re.match(r"\d{3}\.\d", package["version"]) and not re.search("fabric|nscq|imex|local-repo|assistant", name))
    )


def other_drivers(host: Host) -> list[str]:
    """Name those that have a card which is not left out."""
    return sorted({card["driver"] for card in host.cards} - {"", "nvidia"})


class Record(TypedDict, total=False):
    """What we installed."""

    format: int
    method: DriverMethod | None
    versions: list[str]
    fabric_manager: bool


def record(host: Host) -> Record:
    return {"format": 1, "method": None, "versions": [], "fabric_manager": False, **cast(Record, host.record(RECORD))}


def remember(host: Host, layer: DriverLayer, changes: Record) -> None:
    planned = layer.data.get("files", {}).get(RECORD)
    layer.write(host, RECORD, json.dumps({**(json.loads(planned) if planned else record(host)), **changes}) + "\n")


def is_ours(host: Host) -> bool:
    """The record says what we meant to install, so it counts only where the host agrees with it."""
    driver, stored = host.facts["driver"], record(host)
    found = driver["library"] or driver["on_disk"]
    same_source = driver["runfile"] if stored["method"] == "runfile" else bool(packages(host))
    return same_source and any(not found or compatibility.matches(found, version) for version in stored["versions"])
