"""Shows the status as text and as a web page."""

from collections import Counter
from pathlib import Path

import jinja2

from .. import table
from .shape import Allocation, Counts, NodeStatus, Status

_COLUMNS = ("node", "state", "class", "cards", "kernel", "driver", "runtime", "resources")
_CARD_COLUMNS = ("node", "card", "allocated", "of", "pods")
ATTENTION = ("broken", "unknown", "drift")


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
        "state": (node["state"].upper() if node["state"] in ATTENTION else node["state"])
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
    states = {
        "Unknown": node["unread"],
        "Out of service": node["out_of_service"],
        "Reboot pending": node["reboot_pending"],
    }
    found += [(title, text) for title, text in states.items() if text]
    return found + [("Drift", text) for text in node["drift"]] + [("Warning", text) for text in node["warnings"]]


def amount(entry: Allocation) -> str:
    return f"{entry['allocated']}/{entry['total']} ({entry['percent']}%)" if entry["total"] else str(entry["allocated"])


def _of_cluster(status: Status) -> list[str]:
    stuck = [
        f"The pod {pod['name']} can't start: the published images of {pod['class']} are too old for "
        f"{', '.join(pod['fields'])}. Make it again without that, or name images that you built."
        for pod in status["cluster"]["stuck_pods"]
    ]
    cluster = status["cluster"]
    return [*filter(None, [cluster["unread"]]), *cluster["drift"], *stuck, *cluster["warnings"]]


def text(status: Status) -> str:
    nodes = status["nodes"]
    cards = [
        {
            "node": node["name"],
            "card": str(entry["card"]),
            "allocated": amount(entry),
            "of": entry["resource"] + (f", in {entry['unit']}" if entry["unit"] else ""),
            "pods": ", ".join(f"{pod['name']} ({pod['amount']})" for pod in entry["pods"]),
        }
        for node in nodes
        for entry in node["allocations"]
    ]
    parts = [table.render(list(map(summary, nodes)), _COLUMNS), table.render(cards, _CARD_COLUMNS) if cards else ""]
    parts += [f"The cluster: {problem}" for problem in _of_cluster(status)]
    for node in nodes:
        lines = [f"  {title}: {' '.join(detail.split())}" for title, detail in findings(node)]
        parts.append("\n".join([f"{node['name']}:", *lines]) if lines else "")
    # Hosts and pods supply some of it, and must not be able to steer the terminal.
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in "\n\n".join(filter(None, parts)))


def html(status: Status) -> str:
    template = Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined).from_string(template)
    nodes = sorted(status["nodes"], key=lambda node: (*ATTENTION, node["state"]).index(node["state"]))
    return page.render(
        status=status,
        nodes=nodes,
        problems=_of_cluster(status),
        states=Counter(node["state"] for node in nodes),
        summary=summary,
        findings=findings,
        amount=amount,
    )
