"""Plans what goes with a driver: the persistence daemon and the CDI specs."""

from ...model.errors import FleetError
from ...model.facts import CdiSpec, ServiceName
from ...model.layer import OURS
from ...model.roles import DriverLayer
from ...model.values import numbers
from ..common import compatibility, systems
from ..common.host import Host
from . import choice, state
from .holders import PERSISTENCED

PERSISTENCED_UNIT = f"/etc/systemd/system/{PERSISTENCED}.service"

_UNIT = f"""{OURS}.
[Unit]
Description=Keeps NVIDIA's cards initialised while nothing uses them
Before=kubelet.service

[Service]
Type=forking
ExecStart={{}} --verbose

[Install]
WantedBy=multi-user.target
"""


def runs(host: Host, name: ServiceName) -> bool:
    service = host.facts["services"][name]
    return bool(service["active"] and service["mode"] != "disabled")


def persistence(host: Host, layer: DriverLayer, chosen: choice.Choice) -> None:
    """Unasked, only a driver of ours gets it: it holds the cards, which could break the user's own upgrades."""
    named, mode = host.settings["gpu_driver_persistence"], host.facts["services"][PERSISTENCED]["mode"]
    program = host.facts["driver"]["persistenced"]
    if named is False and host.wrote(PERSISTENCED_UNIT):
        text = "stop the persistence daemon and remove its unit"
        layer.add(
            "remove_persistence", text, data={"remove_units": [PERSISTENCED], "remove_files": [PERSISTENCED_UNIT]}
        )
    if not (named or (named is None and (chosen.why or state.is_ours(host)))) or mode == "masked":
        return
    # Debian packages it apart from the driver, under another version.
    brought = chosen.why and not host.settings["gpu_driver_packages"]
    brought = brought and (chosen.method != "distribution" or not systems.of(host.facts["system"]).driver_branch)
    if not program and not brought:
        if named:
            raise FleetError("nvidia-persistenced is not installed.", "Install it, or unset gpu_driver_persistence.")
        return
    # Some packages' own unit turns persistence mode off.
    packaged = chosen.why and (chosen.method != "runfile" or layer.has("remove_packages"))
    if not mode or (packaged and PERSISTENCED_UNIT not in host.facts["own_files"]):
        layer.write(host, PERSISTENCED_UNIT, _UNIT.format(program or f"/usr/bin/{PERSISTENCED}"))
    if chosen.why or not runs(host, PERSISTENCED):
        layer.data.setdefault("enable", []).append(PERSISTENCED)
        layer.add("persistence", "run the persistence daemon, now and at boot")


def _why_stale(spec: CdiSpec, version: str, loads: bool) -> str:
    """The kernel numbers some of the driver's devices anew whenever their module is loaded."""
    if not compatibility.matches(spec["driver"], version):
        return f"is for driver {spec['driver']}"
    if spec["renumbered"]:
        return f"has an old major number for {spec['renumbered'][0]}"
    return "has major numbers that may change as the modules load" if loads and spec["numbered"] else ""


def cdi(host: Host, layer: DriverLayer, version: str) -> None:
    toolkit, loads = host.facts["toolkit"], layer.has("install", "load", "reboot")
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
        layer.data.setdefault("cdi", {})[path] = flags
