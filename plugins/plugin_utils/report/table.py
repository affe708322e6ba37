"""The table that ends a run."""

from collections.abc import Mapping
from typing import NamedTuple

from ..kube import marks, nodes, quarantine
from ..model.plan import HostPlan
from ..model.values import Data, dig

COLUMNS = ("node", "cards", "driver", "class", "resources", "state")
HOST_COLUMNS = ("node", "cards", "driver", "cuda", "toolkit", "runtime", "state")


class LiveNode(NamedTuple):
    node: Data | None = None
    offered: Mapping[str, int] = {}
    drained: bool = True  # if it is in maintenance


def rows(
    hosts: list[str], plans: dict[str, HostPlan], finished: set[str], live: dict[str, LiveNode] | None
) -> list[dict[str, str]]:
    """`live` is None in a run that knows no cluster."""
    found = []
    for name in hosts:
        if name in plans and live is None:
            found.append(host_row(name, plans[name], failed=name not in finished))
        elif name in plans and live is not None:
            found.append(
                {**row(plans[name], live.get(plans[name]["node"], LiveNode()), name not in finished), "host": name}
            )
        elif name not in finished:
            found.append({"node": name, "host": name, "state": "UNREACHABLE"})
        elif live is None:
            found.append({"node": name, "state": "no NVIDIA card, so left alone"})
    return found


def row(plan: HostPlan, live: LiveNode, failed: bool) -> dict[str, str]:
    """Class, resources and state are the cluster's own word, not the plan's."""
    node, offered, drained = live
    resources = plan["verify"].get("resources", {}) if node else {}
    if node is None:
        state = "not in the cluster"
    elif marks.in_maintenance(node):
        state = "in maintenance" if drained else "NOT DRAINED for its maintenance"
    elif quarantine.findings(node):
        state = "IN QUARANTINE"
    elif "sick" in plan["job"]:
        state = "SICK"
    elif marks.is_unproven(node):
        state = "UNPROVEN"
    else:
        state = "Ready" if nodes.is_ready(node) else "NOT READY"
    return {
        "node": plan["node"],
        "cards": plan["cards"],
        "driver": "" if failed else plan["nvidia_driver"].get("version", ""),
        "class": dig(node, "metadata", "labels", marks.CLASS_LABEL, default=""),
        "resources": ", ".join(f"{name}: {offered.get(name, 0)}" for name in resources),
        "state": ("FAILED, " if failed else "") + state + (", cordoned" if dig(node, "spec", "unschedulable") else ""),
    }


def _unproven(plan: HostPlan) -> str:
    return "not proven, as the tags left roles out" if plan["job"].get("tagged") else "no driver"


def host_row(name: str, plan: HostPlan, failed: bool) -> dict[str, str]:
    if failed or not plan["container_proof"]:
        return {"node": name, "cards": plan["cards"], "state": "FAILED" if failed else _unproven(plan)}
    runtime = plan["container_runtime"]["name"]
    return {
        "node": name,
        "cards": plan["cards"],
        "driver": plan["nvidia_driver"]["version"],
        "cuda": ", ".join(plan["cuda"]["releases"]),
        "toolkit": plan["container_toolkit"]["version"],
        "runtime": runtime,
        "state": "no container run" if runtime == "none" else "proven",
    }


def render(rows: list[dict[str, str]], columns: tuple[str, ...] = COLUMNS) -> str:
    if any(row.get("host") not in (None, "", row.get("node")) for row in rows):  # the plan and --limit go by that name
        columns = (columns[0], "host", *columns[1:])
    cells = [[column.upper() for column in columns]] + [[row.get(column) or "-" for column in columns] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)
