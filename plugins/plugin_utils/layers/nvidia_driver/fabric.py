"""Plans the daemons of NVLink, which must have the driver's exact version: Fabric Manager and IMEX."""

import re

from ...model.errors import FleetError
from ...model.facts import ServiceName
from ...model.layer import OURS, Disturbs
from ...model.roles import DriverLayer
from ...model.values import numbers
from ..common import compatibility, packages, repositories, systems
from ..common.host import Host
from . import choice, install, services, state
from .holders import FABRIC_MANAGER, IMEX, PERSISTENCED

MODULES = ("mlx5_ib", "ib_umad")  # through which it reaches the switches of a Blackwell board
MODULES_FILE = "/etc/modules-load.d/gpufleet-fabric.conf"
KUBELET_DROP_IN = "/etc/systemd/system/kubelet.service.d/gpufleet-fabric.conf"

_AFTER = f"{OURS}: CUDA does not start until the links are trained.\n"
_AFTER += f"[Unit]\nAfter={FABRIC_MANAGER}.service {PERSISTENCED}.service\n"
_LOW_PRIORITY = f"{OURS}: this repository is listed only for Fabric Manager.\n"
_LOW_PRIORITY += "Package: *\nPin: release l=NVIDIA CUDA\nPin-Priority: 100\n"
_REMEDY = "NVLink needs it at the driver's exact version. Check gpu_driver_version and gpu_cuda_mirror."


def _installed(host: Host, pattern: re.Pattern[str]) -> dict[str, str]:
    return {name: each["version"] for name, each in host.facts["packages"].items() if pattern.fullmatch(name)}


def _fits(installed: dict[str, str], version: str) -> bool:
    return any(compatibility.matches(found.partition("-")[0], version) for found in installed.values())


def plan(host: Host, layer: DriverLayer, chosen: choice.Choice) -> None:
    facts, version = host.facts, chosen.version
    managed = host.has_nvswitch and host.settings["gpu_driver_fabric_manager"]
    present: dict[ServiceName, dict[str, str]] = {
        FABRIC_MANAGER: _installed(host, state.FABRIC_MANAGER),
        IMEX: _installed(host, state.IMEX),
    }
    unpackaged = not present[FABRIC_MANAGER] and facts["services"][FABRIC_MANAGER]["mode"]
    if managed and unpackaged and chosen.why:
        raise FleetError(
            f"Fabric Manager is not from a package here, and would not start under driver {version}.",
            "Remove it, and the right one is installed; or set gpu_driver_fabric_manager=false and move it yourself.",
        )
    wanted = {FABRIC_MANAGER: managed and not unpackaged, IMEX: chosen.why and present[IMEX]}
    due = {name: list(present[name]) for name in present if wanted[name] and not _fits(present[name], version)}
    if due:
        _install(host, layer, chosen, due)
    if not managed:
        return
    if FABRIC_MANAGER in due or chosen.why or not services.runs(host, FABRIC_MANAGER):
        layer.data.setdefault("enable", []).append(FABRIC_MANAGER)
        if facts["switch_bridges"]:
            layer.write(host, MODULES_FILE, "\n".join([f"{OURS}, for Fabric Manager.", *MODULES, ""]))
            layer.data["modules"] = [*layer.data["modules"], *MODULES]
        layer.add("fabric", "run Fabric Manager, now and at boot, and check that CUDA starts")
    if host.for_kubelet and layer.write(host, KUBELET_DROP_IN, _AFTER):
        layer.add("order", "have kubelet wait for Fabric Manager at boot")


def _install(host: Host, layer: DriverLayer, chosen: choice.Choice, due: dict[ServiceName, list[str]]) -> None:
    """`due` has the packages that each daemon comes from today."""
    system, version = systems.of(host.facts["system"]), chosen.version
    branch = numbers(version)[0]
    ubuntus = system.family == "ubuntu" and chosen.method == "distribution"
    titles = " and ".join("IMEX" if daemon == IMEX else "Fabric Manager" for daemon in due)
    if "." not in version and not ubuntus:
        raise FleetError(f"{titles} needs the driver's whole version.", "Set gpu_driver_version.")
    names = [f"{daemon}-{branch}" if branch < 580 or ubuntus else daemon for daemon in due]
    if system.is_rpm:
        names = [name.replace(f"{FABRIC_MANAGER}-{branch}", "nvidia-fabric-manager") for name in names]
    wanted = {f"{name}={version}{'-' if '.' in version else '.'}*": _REMEDY for name in names}
    bridged = host.facts["switch_bridges"] and FABRIC_MANAGER in due
    wanted |= packages.missing(host, ["nvlsm", "infiniband-diags"] if bridged else [])
    sources = [] if ubuntus and "nvlsm" not in wanted else [repositories.nvidia(host)]  # Ubuntu has no nvlsm
    old = [name for each in due.values() for name in each if name not in names]
    work = packages.work(host, layer, wanted, sources, hold=names, remove=old)
    if work["repositories"] and not system.is_rpm and chosen.method != "nvidia":
        layer.write(host, install.PIN, _LOW_PRIORITY)
    restarts = any(host.facts["services"][daemon]["active"] for daemon in due) and host.occupied
    disturbs = Disturbs.PODS if restarts else host.reload_disturbs
    layer.add("fabric_packages", f"install {titles} {version}, for NVLink", disturbs, data={"fabric_packages": work})
    if FABRIC_MANAGER in due:
        state.remember(host, layer, {"fabric_manager": True})
