"""Plans splitting the cards themselves, for a class that has a layout: now, at each boot, and the way back."""

import json
from typing import Final

from ....module_utils import store
from ... import classes
from ...classes.base import NodeClass
from ...model.errors import AwaitsRebootError, FleetError
from ...model.layer import OURS, AnyLayer, Disturbs
from ...model.roles import JobLayer, NodeLayer
from ...model.work import Command
from ..common.host import Host
from ..nvidia_driver import holders, state

RECORD = store.LAYOUT_RECORD
SERVICE: Final = "gpufleet-layout"
_UNIT = f"/etc/systemd/system/{SERVICE}.service"
AT_BOOT = (f"/etc/systemd/system/*.wants/{SERVICE}.service", _UNIT)
_STAYING = (holders.PERSISTENCED, holders.FABRIC_MANAGER)
_UNIT_TEXT = f"""{OURS}. A card forgets how it is split at each boot.
[Unit]
Description=Split the cards for the node's class
After={" ".join(f"{name}.service" for name in _STAYING)}
Before=gpufleet-dev-char.service containerd.service docker.service crio.service kubelet.service

[Service]
Type=oneshot
RemainAfterExit=yes
TimeoutStartSec=600
{{}}
[Install]
WantedBy=multi-user.target
"""


def changes(host: Host) -> list[Command]:
    layout = host.node_class and host.node_class.layout
    return layout.changes(host.settings, host.cards, host.gpus) if layout else []


def is_split(host: Host) -> bool:
    return any(gpu["mig"] for gpu in host.gpus)


def owner(host: Host, labelled: str) -> str:
    """Name the class whose layout the host has, if any. A switch that failed leaves it on a node of another class."""
    name = host.record(RECORD).get("class", labelled)
    return str(name) if name in classes.ALL and classes.ALL[name].layout else ""


def undo(host: Host, name: str) -> list[Command]:
    layout = classes.ALL[name].layout
    return layout.undo(host.gpus) if layout else []


def plan_undo(host: Host, layer: JobLayer, name: str) -> None:
    layer.add("remove_layout", "no longer have the cards split at boot", data={"layout_class": name})
    if is_split(host):
        refuse_holders(host, layer)
        undo(host, name)  # which raises if the cards can't be read
        layer.add("undo_layout", "make the cards whole again", Disturbs.PODS)
    elif state.fault(host):
        layer.notes.append("Not every card answers, so one may stay in MIG mode. Turn that off with: nvidia-smi -mig 0")


def refuse_holders(host: Host, layer: AnyLayer) -> None:
    """Pods are drained or parked, and the driver's own daemons are not in the way."""
    others = [f"{each['name']} (pid {each['pid']})" for each in holders.outside_pods(host, _STAYING)]
    if others:
        layer.refuse(
            f"The cards' layout can't change while these hold a card: {', '.join(others)}.",
            "Stop them and run again. No process is ever killed for you.",
        )


def plan(host: Host, layer: NodeLayer, node_class: NodeClass, forgets: bool) -> None:
    """`forgets` says that the run loads the driver anew, after which the cards may be whole again."""
    if not (layout := node_class.layout):
        return
    # With the dash, a card that fails does not keep the others whole. The plugin's count then shows it.
    lines = "".join(f"ExecStart=-/usr/bin/env {' '.join(each)}\n" for each in layout.at_boot(host.settings, host.cards))
    record = {
        "format": store.FORMAT,
        "class": node_class.name,
        "settings": {key.removeprefix("gpu_"): host.settings[key] for key in layout.keys},
    }
    written = [
        layer.write(host, RECORD, json.dumps(record, sort_keys=True) + "\n"),
        layer.write(host, _UNIT, _UNIT_TEXT.format(lines)),  # after the record, by which it is found again
    ]
    if any(written) or host.facts["services"][SERVICE]["mode"] != "enabled":
        layer.add("keep_layout", "have the cards split at each boot")
    if forgets:
        layer.add("layout", "split the cards", Disturbs.PODS)
    elif changes(host):
        refuse_holders(host, layer)
        layer.add("layout", "split the cards anew, which ends whatever runs on them", Disturbs.PODS)


def not_taken(detail: str, mode_differs: bool) -> FleetError:
    found = f"The cards did not take their layout. {detail}".rstrip()
    if not mode_differs:
        return FleetError(found, "See what nvidia-smi lists, look for NVRM lines in dmesg, and run again.")
    return AwaitsRebootError(
        found,
        "In a virtual machine, or while something holds a card, MIG mode changes only at a reboot. Reboot the host, "
        "which is drained, and run again.",
    )
