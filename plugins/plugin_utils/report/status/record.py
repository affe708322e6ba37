"""Builds one node's entry in the status."""

import contextlib
from collections.abc import Mapping

from ... import classes
from ...classes.makers import Maker
from ...kube import marks
from ...layers.common.host import Host
from ...layers.container_runtime import choice as runtime_choice
from ...layers.kubeadm import lifetime
from ...layers.node_class import features
from ...layers.verify import findings
from ...model import cards as card_kinds
from ...model import pins
from ...model.errors import FleetError
from ...model.facts import Card, Gpu
from ...model.plan import HostPlan
from ...model.values import Data, dig
from . import allocations, diagnosis, shape, usage
from .cluster import Cluster
from .shape import NodeStatus, State


def _reboot_pending(host: Host) -> str | None:
    driver, running = host.facts["driver"], host.facts["system"]["kernel"]
    if driver["loaded"] and driver["library"] not in ("", driver["loaded"]):
        return f"driver {driver['library']} is installed, and {driver['loaded']} is loaded"
    return f"kernel {driver['next_boot']} boots next" if driver["next_boot"] != running else None


def _memory_mib(card: Card, gpus: list[Gpu]) -> int | None:
    gpu = card_kinds.listed_as(card["address"], gpus)
    return gpu["memory_mib"] if gpu else None


def _of_host(host: Host, maker: Maker, usual_widths: Mapping[str, int] | None) -> NodeStatus:
    driver, health = host.facts["driver"], findings.of_host(host, usual_widths)
    cards = maker.cards(host.facts, host.left_out)
    versions = {"loaded": driver["loaded"], "on_disk": driver["on_disk"], "library": driver["library"]}
    found: NodeStatus = {
        "cards": [
            {
                "address": card["address"],
                "model": card["model"],
                "memory_mib": _memory_mib(card, driver["smi"]["gpus"]),
                "serial": findings.serial(host, card["address"]),
                "findings": [each for each in health if each["card"] == card["address"]],
            }
            for card in cards
        ],
        "findings": [each for each in health if each["card"] not in [card["address"] for card in cards]],
        "health_unread": findings.unread(host),
        "kernel": host.facts["system"]["kernel"],
        "driver": {key: version or None for key, version in versions.items()},
        "reboot_pending": _reboot_pending(host),
    }
    with contextlib.suppress(FleetError):
        name = runtime_choice.choose(host, None)
        if version := runtime_choice.version_of(host, name):
            found["runtime"] = f"{name} {version}"
    return found


def _drift(plan: HostPlan | None) -> list[str]:
    """The last steps, which wait for the node and prove it, are no changes."""
    if plan is None:
        return []
    changes = [step["text"] for step in plan["steps"][: len(plan["steps"]) - len(plan["verify"]["steps"])]]
    changes += [features.STEP] * ("describe" in plan["verify"]["steps"])
    lost_at_boot = filter(None, [plan["nvidia_driver"].get("lost_at_boot")])
    return [*dict.fromkeys(text.partition("\n")[0] for text in plan["refusals"]), *changes, *lost_at_boot]


def _unplanned_loss(host: Host | None) -> list[str]:
    """No driver is planned for a node without a class, but it loses its cards at the next boot all the same."""
    if not host or host.node_class or not (driver := host.facts["driver"])["loaded"] or driver["root"]:
        return []
    lost = not driver["kernels"][driver["next_boot"]]["module"]
    return [f"The next boot is into kernel {driver['next_boot']}, which has no module of the driver."] * lost


def _warnings(host: Host | None, plan: HostPlan | None, drift: list[str]) -> list[str]:
    ended = pins.ended("driver", host.facts["driver"]["loaded"]) if host else ""
    return [text for text in (ended, *(plan["notes"] if plan else [])) if text and text not in drift]


def _unfinished_drain(name: str, node: Data, cluster: Cluster) -> str:
    if pods := cluster.undrained(name):
        return f"it still runs {', '.join(pods)}"
    return "" if dig(node, "spec", "unschedulable") else "it is not cordoned"


def _expected(plan: HostPlan) -> dict[str, int]:
    """What a companion is to offer once the node is labelled for it is drift, and no fault."""
    further = {} if "label" in plan["node_class"]["steps"] else plan["verify"].get("further_resources", {})
    return {**plan["verify"].get("resources", {}), **further}


def build(
    name: str,
    host: Host | None,
    plan: HostPlan | None,
    cluster: Cluster | None,
    unread: str | None,
    usual_widths: Mapping[str, int] | None = None,
) -> NodeStatus:
    """`unread` says why the host or the cluster could not be read."""
    node = cluster.snapshot.nodes.get(name) if cluster else None
    label, listed = marks.class_of(node), host.settings["gpu_class"] if host else None
    expected = _expected(plan) if plan and label in ("", listed) else {}
    has = classes.offered(node, cluster.snapshot.fetch) if cluster else {}
    known = diagnosis.gpu_resources(has, classes.named(label or listed))
    offered = [key for key, count in known.items() if count]
    has_gpus = bool(label or listed or known or (cluster and cluster.plugin_pods(name)))
    case = diagnosis.Case(name, host, cluster, classes.named(label), has_gpus, expected)
    fault = diagnosis.first_fault(case)
    drift, out = (
        _drift(plan) + _unplanned_loss(host) + (lifetime.due(host) if host else []),
        dig(marks.out_of_service(node), "reason"),
    )
    if node and not out and marks.is_unproven(node):
        out = "unproven; run site.yml to finish"
    unfinished = _unfinished_drain(name, node, cluster) if node and cluster and marks.in_maintenance(node) else ""
    if unfinished:
        out = f"{out}, but {unfinished}. Do not power it off; run maintenance.yml again"
    in_maintenance = marks.in_maintenance(node) and not unfinished
    of_host: NodeStatus = _of_host(host, case.maker, usual_widths) if host else {"cards": [], "findings": []}
    degraded = any(finding["severity"] != "info" for finding in shape.findings_of(of_host))
    states: dict[State, object] = {
        "broken": fault,
        "degraded": degraded,
        "unknown": unread,
        "drift": drift or out,
        "ok": True,
    }
    state = next(name for name, holds in states.items() if holds)
    entry: NodeStatus = {
        "name": name,
        "host": host.name if host else None,
        "state": "maintenance" if in_maintenance else state,
        "health_unread": None,
        "kernel": dig(node, "status", "nodeInfo", "kernelVersion"),
        "driver": dict.fromkeys(("loaded", "on_disk", "library")),
        "runtime": dig(node, "status", "nodeInfo", "containerRuntimeVersion", default="").replace("://", " ") or None,
        "reboot_pending": None,
        **of_host,
        "certificate_days": lifetime.days_left(host) if host else None,
        "class": label or None,
        "inventory_class": listed,
        "resources": {
            key: {"expected": expected.get(key), "allocatable": has.get(key, 0) if node else None}
            for key in dict.fromkeys([*expected, *offered])
        },
        "cordoned": bool(dig(node, "spec", "unschedulable")),
        "out_of_service": out,
        "fault": fault,
        "drift": drift,
        "warnings": _warnings(host, plan, drift),
        "unread": unread,
        "allocations": allocations.of(node, cluster.users(name), cluster.snapshot.fetch) if node and cluster else [],
    }
    return {**entry, "usage": usage.of_node(entry, node)}
