"""Builds one node's entry in the status. docs/status.md describes it; a change to its meaning needs a new format."""

from .. import classes, marks, pins
from ..classes.base import Vendor
from ..cluster import nodes
from ..errors import FleetError
from ..plan import runtime_choice
from ..plan.model import Host
from ..values import Data, dig
from . import allocations, diagnosis
from .cluster import Cluster


def _reboot_pending(host: Host) -> str | None:
    driver, running = host.facts["driver"], host.facts["system"]["kernel"]
    if driver["loaded"] and driver["library"] not in ("", driver["loaded"]):
        return f"driver {driver['library']} is installed, and {driver['loaded']} is loaded"
    return f"kernel {driver['next_boot']} boots next" if driver["next_boot"] != running else None


def _of_host(host: Host, vendor: Vendor | None) -> Data:
    driver, facts = host.facts["driver"], host.facts["runtime"]
    try:
        name = runtime_choice.choose(host, None)
    except FleetError:
        name = "none"
    memory = {gpu["bus_id"].lower()[-10:]: gpu["memory_mib"] for gpu in driver["smi"]["gpus"]}
    return {
        "cards": [
            {"address": card["address"], "model": card["model"], "memory_mib": memory.get(card["address"][-10:])}
            for card in (vendor.cards(host.facts) if vendor else host.cards)
        ],
        "kernel": host.facts["system"]["kernel"],
        "driver": {key: driver[key] or None for key in ("loaded", "on_disk", "library")},
        "reboot_pending": _reboot_pending(host),
        **({"runtime": f"{name} {facts[name]['version']}"} if dig(facts, name, "version") else {}),
    }


def _drift(plan: Data | None) -> list[str]:
    """The last steps, which wait for the node and prove it, are no changes."""
    if plan is None:
        return []
    changes = [step["text"] for step in plan["steps"][: len(plan["steps"]) - len(plan["verify"]["steps"])]]
    lost_at_boot = filter(None, [plan["nvidia_driver"].get("lost_at_boot")])
    return [*dict.fromkeys(text.partition("\n")[0] for text in plan["refusals"]), *changes, *lost_at_boot]


def _unplanned_loss(host: Host | None) -> list[str]:
    """No driver is planned for a node without a class, but it loses its cards at the next boot all the same."""
    if not host or host.node_class or not (driver := host.facts["driver"])["loaded"] or driver["root"]:
        return []
    lost = not driver["kernels"][driver["next_boot"]]["module"]
    return [f"The next boot is into kernel {driver['next_boot']}, which has no module of the driver."] * lost


def _warnings(host: Host | None, plan: Data | None, drift: list[str]) -> list[str]:
    ended = pins.ended("driver", host.facts["driver"]["loaded"]) if host else ""
    return [text for text in (ended, *dig(plan, "notes", default=[])) if text and text not in drift]


def _unfinished_drain(name: str, node: Data, cluster: Cluster) -> str:
    if pods := cluster.undrained(name):
        return f"it still runs {', '.join(pods)}"
    return "" if dig(node, "spec", "unschedulable") else "it is not cordoned"


def build(name: str, host: Host | None, plan: Data | None, cluster: Cluster | None, unread: str | None) -> Data:
    """`unread` says why the host or the cluster could not be read."""
    node = cluster.snapshot.nodes.get(name) if cluster else None
    label, listed = marks.class_of(node), host.settings["class"] if host else None
    expected = dig(plan, "verify", "resources", default={}) if label in ("", listed) else {}
    known = diagnosis.gpu_resources(node, classes.ALL.get(label or listed or ""))
    offered = [key for key, count in known.items() if count]
    has_gpus = bool(label or listed or known or (cluster and cluster.plugin_pods(name)))
    case = diagnosis.Case(name, host, cluster, classes.ALL.get(label), has_gpus, expected)
    fault = diagnosis.first_fault(case)
    drift, out = _drift(plan) + _unplanned_loss(host), dig(marks.out_of_service(node), "reason")
    if node and not out and marks.is_unproven(node):
        out = "unproven; run site.yml to finish"
    unfinished = _unfinished_drain(name, node, cluster) if node and cluster and marks.in_maintenance(node) else ""
    if unfinished:
        out = f"{out}, but {unfinished}. Do not power it off; run maintenance.yml again"
    if marks.in_maintenance(node) and not unfinished:
        state = "maintenance"
    else:
        state = "broken" if fault else "unknown" if unread else "drift" if drift or out else "ok"
    return {
        "name": name,
        "host": host.name if host else None,
        "state": state,
        "cards": [],
        "kernel": dig(node, "status", "nodeInfo", "kernelVersion"),
        "driver": dict.fromkeys(("loaded", "on_disk", "library")),
        "runtime": dig(node, "status", "nodeInfo", "containerRuntimeVersion", default="").replace("://", " ") or None,
        "reboot_pending": None,
        **(_of_host(host, case.vendor) if host else {}),
        "class": label or None,
        "inventory_class": listed,
        "resources": {
            key: {"expected": expected.get(key), "allocatable": nodes.allocatable(node, key) if node else None}
            for key in dict.fromkeys([*expected, *offered])
        },
        "cordoned": bool(dig(node, "spec", "unschedulable")),
        "out_of_service": out,
        "fault": fault,
        "drift": drift,
        "warnings": _warnings(host, plan, drift),
        "unread": unread,
        "allocations": allocations.of(node, cluster.users(name)) if node and cluster else [],
    }
