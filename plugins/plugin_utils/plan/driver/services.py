"""Plans what goes with a driver: the persistence daemon, Fabric Manager, and the CDI specs."""

from ...errors import FleetError
from ...values import Data, dig, numbers
from .. import compatibility, packages, repositories, systems
from ..model import OURS, Disturbs, Host, Layer
from . import choice, install, state
from .holders import FABRIC_MANAGER, PERSISTENCED

PERSISTENCED_UNIT = f"/etc/systemd/system/{PERSISTENCED}.service"
UMAD = "/etc/modules-load.d/gpufleet-fabric.conf"

_UNIT = f"""{OURS}.
[Unit]
Description=Keeps NVIDIA's cards initialised while nothing uses them

[Service]
Type=forking
ExecStart={{}} --verbose

[Install]
WantedBy=multi-user.target
"""
_LOW_PRIORITY = f"{OURS}: this repository is listed only for Fabric Manager.\n"
_LOW_PRIORITY += "Package: *\nPin: release l=NVIDIA CUDA\nPin-Priority: 100\n"


def _runs(host: Host, name: str) -> bool:
    service = host.facts["services"][name]
    return bool(service["active"] and service["mode"] != "disabled")


def persistence(host: Host, layer: Layer, chosen: choice.Choice) -> None:
    """Unasked, only a driver of ours gets it: it holds the cards, which could break the user's own upgrades."""
    named, mode = host.settings["driver_persistence"], host.facts["services"][PERSISTENCED]["mode"]
    program = host.facts["driver"]["persistenced"]
    if named is False and host.wrote(PERSISTENCED_UNIT):
        text = "stop the persistence daemon and remove its unit"
        layer.add("retire", text, retire=[PERSISTENCED], remove_files=[PERSISTENCED_UNIT])
    if not (named or (named is None and (chosen.why or state.is_ours(host)))) or mode == "masked":
        return
    # Debian packages it apart from the driver, under another version.
    brought = chosen.why and not host.settings["driver_packages"]
    brought = brought and (chosen.method != "distribution" or not systems.of(host.facts["system"]).driver_branch)
    if not program and not brought:
        if named:
            raise FleetError("nvidia-persistenced is not installed.", "Install it, or unset gpu_driver_persistence.")
        return
    # Some packages' own unit turns persistence mode off.
    packaged = chosen.why and (chosen.method != "runfile" or layer.has("purge"))
    if not mode or (packaged and PERSISTENCED_UNIT not in host.facts["own_files"]):
        layer.write(host, PERSISTENCED_UNIT, _UNIT.format(program or f"/usr/bin/{PERSISTENCED}"))
    if chosen.why or not _runs(host, PERSISTENCED):
        layer.data.setdefault("enable", []).append(PERSISTENCED)
        layer.add("persistence", "run the persistence daemon, now and at boot")


def fabric_manager(host: Host, layer: Layer, chosen: choice.Choice) -> None:
    facts, version = host.facts, chosen.version
    if not (facts["nvswitches"] or facts["switch_bridges"]) or not host.settings["driver_fabric_manager"]:
        return
    installed = {
        name: each["version"] for name, each in facts["packages"].items() if state.FABRIC_MANAGER.fullmatch(name)
    }
    right = any(compatibility.matches(found.partition("-")[0], version) for found in installed.values())
    unpackaged = not installed and facts["services"][FABRIC_MANAGER]["mode"]
    if unpackaged and chosen.why:
        raise FleetError(
            f"Fabric Manager is not from a package here, and would not start under driver {version}.",
            "Remove it, and the right one is installed; or set gpu_driver_fabric_manager=false and move it yourself.",
        )
    if not right and not unpackaged:
        _install_fabric_manager(host, layer, chosen, list(installed))
    if layer.has("fabric_packages") or chosen.why or not _runs(host, FABRIC_MANAGER):
        layer.data.setdefault("enable", []).append(FABRIC_MANAGER)
        if facts["switch_bridges"]:
            layer.write(host, UMAD, f"{OURS}, for Fabric Manager.\nib_umad\n")
            layer.data["modules"] = [*layer.data["modules"], "ib_umad"]
        layer.add("fabric", "run Fabric Manager, now and at boot, and check that CUDA starts")


def _install_fabric_manager(host: Host, layer: Layer, chosen: choice.Choice, installed: list[str]) -> None:
    system, version = systems.of(host.facts["system"]), chosen.version
    branch = numbers(version)[0]
    ubuntus = system.family == "ubuntu" and chosen.method == "distribution"
    if "." not in version and not ubuntus:
        raise FleetError("Fabric Manager needs the driver's whole version.", "Set gpu_driver_version.")
    name = FABRIC_MANAGER
    if branch < 580 or ubuntus:
        name = "nvidia-fabric-manager" if system.is_rpm else f"{name}-{branch}"
    remedy = "An NVSwitch needs it at the driver's exact version. Check gpu_driver_version and gpu_cuda_mirror."
    wanted = {f"{name}={version}{'-' if '.' in version else '.'}*": remedy}
    wanted |= packages.missing(host, ["nvlsm", "infiniband-diags"] if host.facts["switch_bridges"] else [])
    sources = [] if ubuntus else [repositories.nvidia(host)]
    work = packages.work(host, layer, wanted, sources, hold=[name], remove=[each for each in installed if each != name])
    if work["repositories"] and not system.is_rpm and chosen.method != "nvidia":
        layer.write(host, install.PIN, _LOW_PRIORITY)
    restarts = host.facts["services"][FABRIC_MANAGER]["active"] and host.occupied
    disturbs = Disturbs.PODS if restarts else host.reload_disturbs
    layer.add("fabric_packages", f"install Fabric Manager {version}, for the NVSwitch", disturbs, fabric_packages=work)
    state.remember(host, layer, fabric_manager=True)


def _why_stale(spec: Data, version: str, loads: bool) -> str:
    """The kernel numbers some of the driver's devices anew whenever their module is loaded."""
    if not compatibility.matches(spec["driver"], version):
        return f"is for driver {spec['driver']}"
    if spec["renumbered"]:
        return f"has an old major number for {spec['renumbered'][0]}"
    return "has major numbers that may change as the modules load" if loads and spec["numbered"] else ""


def cdi(host: Host, layer: Layer, version: str) -> None:
    toolkit, loads = host.facts["toolkit"], any(map(layer.has, ("install", "load", "reboot")))
    for path, spec in toolkit["cdi"].items():
        if not (why := _why_stale(spec, version, loads)):
            continue
        if not toolkit["ctk"]:
            layer.notes.append(f"{path} {why}, and there is no nvidia-ctk to renew it.")
            continue
        # From 1.19 on the schema would rise to 0.7.0, which the runtime that reads this spec may not know.
        keep_schema = numbers(toolkit["version"]) >= (1, 19) and numbers(spec["schema"]) < (0, 7)
        flags = ["--feature-flag", "no-additional-gids-for-device-nodes"] if keep_schema else []
        layer.add("cdi", f"back up and regenerate {path}, which {why}")
        layer.data["cdi"] = {**dig(layer.data, "cdi", default={}), path: flags}
