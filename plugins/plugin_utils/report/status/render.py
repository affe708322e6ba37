"""Shows the status as text and as a web page."""

from collections import Counter, defaultdict
from pathlib import Path

import jinja2

from .. import table
from ..plan import printable
from . import shape
from .shape import Allocation, Counts, NodeStatus, Status

_COLUMNS = ("node", "state", "class", "cards", "kernel", "driver", "runtime", "resources")
_CARD_COLUMNS = ("node", "card", "allocated", "of", "pods")
_USAGE_COLUMNS = ("model", "free", "used", "unavailable")
_ATTENTION = ("broken", "degraded", "unknown", "drift")
_MOST_REASONS, _MOST_NAMES = 10, 5
_MOST_UNFOLDED = 12  # nodes


def _driver(versions: dict[str, str | None]) -> str:
    if len(set(versions.values())) == 1:
        return str(versions["loaded"] or "")
    return ", ".join(f"{key.replace('_', ' ')} {version or 'none'}" for key, version in versions.items())


def _resource(name: str, counts: Counts) -> str:
    have, expected = counts["allocatable"], counts["expected"]
    return f"{name}: {'?' if have is None else have}" + ("" if expected in (None, have) else f" of {expected}")


def summary(node: NodeStatus) -> dict[str, str]:
    models = Counter(card["model"] for card in node["cards"])
    return {
        "node": node["name"],
        "host": node["host"] or "",
        "state": (node["state"].upper() if node["state"] in _ATTENTION else node["state"])
        + ", cordoned" * node["cordoned"],
        "class": node["class"] or "",
        "cards": ", ".join(f"{count} x {model}" for model, count in models.items()),
        "kernel": node["kernel"] or "",
        "driver": _driver(node["driver"]),
        "runtime": node["runtime"] or "",
        "resources": ", ".join(_resource(name, counts) for name, counts in node["resources"].items()),
    }


def findings(node: NodeStatus) -> list[tuple[str, str]]:
    fault = node["fault"]
    found = [(f"Broken at {fault['layer']}", fault["evidence"]), ("Fix", fault["fix"])] if fault else []
    serials = {card["address"]: card["serial"] for card in node["cards"]}
    for each in shape.findings_of(node):
        serial = f", serial {serials[each['card']]}" if each["card"] and serials.get(each["card"]) else ""
        where = f"Card {each['card']}{serial}" if each["card"] else "The host"
        remedy = f"; remedy: {each['remedy']}" * (each["remedy"] != "none")
        found.append((f"{where} ({each['severity']}{remedy})", each["evidence"]))
    states = {
        "Unknown": node["unread"],
        "Out of service": node["out_of_service"],
        "Reboot pending": node["reboot_pending"],
    }
    found += [(title, text) for title, text in states.items() if text]
    found += [("Drift", text) for text in node["drift"]] + [("Warning", text) for text in node["warnings"]]
    return found + [("Note", text) for text in [node["health_unread"]] if text]


def headline(node: NodeStatus) -> str:
    """Say in a line why a node is not ok."""
    worst = [
        each["evidence"]
        for level in ("fatal", "warning")
        for each in shape.findings_of(node)
        if each["severity"] == level
    ]
    fault = node["fault"]["evidence"] if node["fault"] else None
    reasons = [fault, *worst, node["unread"], node["out_of_service"], *node["drift"]]
    first = node["out_of_service"] if node["state"] == "maintenance" else next(filter(None, reasons), "")
    return " ".join(str(first).split())


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMES]) + f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)


def _pending(status: Status) -> list[tuple[str, str]]:
    """Return the pods that share a reason, and the reason. The commonest is first."""
    by_reason = defaultdict(list)
    for pod in status["cluster"]["pending_pods"]:
        by_reason[" ".join(pod["reason"].split())].append(pod["name"])
    groups = sorted(by_reason.items(), key=lambda each: -len(each[1]))
    rest = [name for __, names in groups[_MOST_REASONS:] for name in names]
    others = [(_some(rest), "other reasons")] if rest else []
    return [(_some(names), reason) for reason, names in groups[:_MOST_REASONS]] + others


def _worst_first(status: Status) -> list[NodeStatus]:
    order = (*_ATTENTION, "maintenance", "ok")
    return sorted(status["nodes"], key=lambda node: (order.index(node["state"]), not shape.is_sick(node)))


def _at_a_glance(status: Status, nodes: list[NodeStatus]) -> list[str]:
    usage = [{key: str(value) for key, value in each.items()} for each in status["usage"]]
    pending = [f"  {names}: {reason}" for names, reason in _pending(status)]
    needy = [f"  {node['name']} ({node['state']}): {headline(node)}" for node in nodes if node["state"] in _ATTENTION]
    return [
        table.render(usage, _USAGE_COLUMNS) if usage else "",
        "\n".join([f"Pending GPU pods: {len(status['cluster']['pending_pods'])}", *pending]) if pending else "",
        "\n".join([f"Need attention: {len(needy)} of {len(nodes)} nodes", *needy]) if needy else "",
    ]


def amount(entry: Allocation) -> str:
    return f"{entry['allocated']}/{entry['total']} ({entry['percent']}%)" if entry["total"] else str(entry["allocated"])


def holders(entry: Allocation) -> str:
    return ", ".join(
        f"{pod['name']} (claim {pod['claim']})" if "claim" in pod else f"{pod['name']} ({pod['amount']})"
        for pod in entry["pods"]
    )


def _of_cluster(status: Status) -> list[str]:
    stuck = [
        f"The pod {pod['name']} can't start: the published images of {pod['class']} are too old for "
        f"{', '.join(pod['fields'])}. Make it again without that, or name images that you built."
        for pod in status["cluster"]["stuck_pods"]
    ]
    cluster = status["cluster"]
    days = [node["certificate_days"] for node in status["nodes"] if node["certificate_days"] is not None]
    left = [f"The first of its certificates expires in {min(days)} day(s)."] if days and min(days) >= 0 else []
    return [*filter(None, [cluster["unread"]]), *cluster["drift"], *stuck, *cluster["warnings"], *left]


def text(status: Status) -> str:
    nodes = _worst_first(status)
    cards = [
        {
            "node": node["name"],
            "card": str(entry["card"]),
            "allocated": amount(entry),
            "of": entry["resource"] + (f", in {entry['unit']}" if entry["unit"] else ""),
            "pods": holders(entry),
        }
        for node in nodes
        for entry in node["allocations"]
    ]
    parts = _at_a_glance(status, nodes)
    parts += [table.render(list(map(summary, nodes)), _COLUMNS), table.render(cards, _CARD_COLUMNS) if cards else ""]
    parts += [f"The cluster: {problem}" for problem in _of_cluster(status)]
    for node in nodes:
        lines = [f"  {title}: {' '.join(detail.split())}" for title, detail in findings(node)]
        parts.append("\n".join([f"{node['name']}:", *lines]) if lines else "")
    return printable("\n\n".join(filter(None, parts)))


def html(status: Status) -> str:
    template = Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined).from_string(template)
    nodes = _worst_first(status)
    needy = [node for node in nodes if node["state"] in _ATTENTION]
    return page.render(
        status=status,
        groups={"Need attention": needy, "Other nodes" if needy else "Nodes": nodes[len(needy) :]},
        unfolded=len(nodes) <= _MOST_UNFOLDED,
        pending=_pending(status),
        headline=headline,
        problems=_of_cluster(status),
        states=Counter(node["state"] for node in nodes),
        summary=summary,
        findings=findings,
        amount=amount,
        holders=holders,
    )
