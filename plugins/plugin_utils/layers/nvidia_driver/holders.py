"""Plans how the loaded driver is let go of. No process is ever killed."""

import re
from collections.abc import Collection
from typing import Final

from ....module_utils import records, store
from ...model.facts import Holder, ServiceName
from ...model.layer import Disturbs
from ...model.roles import DriverLayer
from ..common.host import Host

PERSISTENCED: Final = "nvidia-persistenced"
FABRIC_MANAGER: Final = "nvidia-fabricmanager"
IMEX: Final = "nvidia-imex"
_DAEMONS: tuple[ServiceName, ...] = (IMEX, FABRIC_MANAGER, PERSISTENCED)  # in the order in which they stop
STOPPED = store.STOPPED_RECORD

# A display manager runs these in a login session, so their unit does not give them away.
_DISPLAY_PROGRAMS = re.compile(r"X|Xorg(\.bin)?|Xwayland|gnome-shell|kwin_\w+|mutter.*|(gdm|sddm|lightdm).*")


def gpudirect_modules(host: Host) -> list[str]:
    """Name those that are loaded, or were before a run unloaded them. Nothing loads them on demand."""
    had = [*host.facts["driver"]["modules"], *host.record(STOPPED).get("modules", [])]
    return [name for name in ("nvidia_peermem", "nvidia_fs") if name in had]


def outside_pods(host: Host, sparing: Collection[str]) -> list[Holder]:
    """List the processes that hold a card, but for those of pods and of these services."""
    holders = host.facts["driver"]["holders"]
    return [each for each in holders if each["place"] != "pod" and each["unit"].removesuffix(".service") not in sparing]


def stoppable(host: Host) -> list[str]:
    """Name the services that hold a card and may be stopped, in the order in which they stop."""
    holders, services = host.facts["driver"]["holders"], host.facts["services"]
    units = {holder["unit"].removesuffix(".service") for holder in holders if holder["place"] == "host"}
    stop = sorted(units & {name.removesuffix(".service") for name in host.settings["gpu_driver_stop_services"]})
    return stop + [name for name in _DAEMONS if services[name]["active"] and name not in stop]


def release(host: Host, layer: DriverLayer) -> Disturbs:
    """List the services to stop, refuse other holders outside pods, and say what unloading disturbs."""
    driver, services = host.facts["driver"], host.facts["services"]
    stop = stoppable(host)
    others = outside_pods(host, stop)
    manager = services["display-manager"]
    display = [h for h in others if _DISPLAY_PROGRAMS.fullmatch(h["name"]) or h["unit"] == manager["id"]]
    if display and manager["active"]:
        others = [holder for holder in others if holder not in display]
        stop.insert(0, manager["id"])
        layer.add(
            "display", f"stop {manager['id']}, which holds a card, and start it again", data={"display": manager["id"]}
        )
        if not host.settings["gpu_allow_display_stop"]:
            layer.refuse(
                f"The display manager {manager['id']} holds a card ({display[0]['name']}, pid {display[0]['pid']}), "
                "and stopping it ends every desktop session.",
                "Set gpu_allow_display_stop=true. It is started again afterwards.",
            )
    if others:
        layer.refuse(
            "The driver can't be unloaded while these hold a card: "
            + ", ".join(f"{h['name']} (pid {h['pid']}{', ' + h['unit'] if h['unit'] else ''})" for h in others)
            + ".",
            "Stop them and run again. No process is ever killed for you.",
        )
    if driver["dependent_modules"]:
        layer.refuse(
            f"The driver can't be unloaded while these modules use it: {', '.join(driver['dependent_modules'])}.",
            "Unload them with rmmod and run again. Afterwards, build them for the new driver.",
        )
    layer.data["stop"] = stop
    return Disturbs.PODS if driver["loaded"] and host.joined else host.reload_disturbs


def restore(host: Host, layer: DriverLayer) -> None:
    """Start what is stopped again. It is on record meanwhile, for the run that finishes one that was cut off."""
    record = {"units": [], **host.record(STOPPED)}
    if record["units"] and not layer.has("install"):
        layer.add("resume", f"start {', '.join(record['units'])}, which an earlier run stopped")
    gone = [
        *layer.data.get("remove_units", []),
        *((FABRIC_MANAGER, PERSISTENCED) if layer.has("remove_packages") else ()),
    ]
    stopped = [name for name in dict.fromkeys([*record["units"], *layer.data.get("stop", [])]) if name not in gone]
    modules = {"modules": gpudirect_modules(host)} if layer.has("install") and gpudirect_modules(host) else {}
    if unloaded := [name for name in gpudirect_modules(host) if name not in host.facts["driver"]["modules"]]:
        layer.add("load", f"load {' and '.join(unloaded)}, which an earlier run unloaded")
    if stopped or modules:
        layer.write(host, STOPPED, records.as_text(units=stopped, **modules))
    if stopped or modules or STOPPED in host.facts["own_files"]:
        layer.data["stopped"] = STOPPED
    # In the reverse of the order in which they stop.
    layer.data["start"] = list(dict.fromkeys([*layer.data.get("enable", []), *reversed(stopped)]))
