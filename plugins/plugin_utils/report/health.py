"""What health.yml has found, as the operator reads it."""

import textwrap

from ..model.health import HostHealth
from . import table

_COLUMNS = ("node", "card", "serial", "severity", "remedy", "evidence")


def render(hosts: dict[str, HostHealth]) -> str:
    rows = [
        {
            "node": health["node"],
            "host": name,
            "card": each["card"] or "",
            "serial": each["serial"] or "",
            "severity": each["severity"].upper() if each["severity"] == "fatal" else each["severity"],
            "remedy": each["remedy"],
            "evidence": each["evidence"],
        }
        for name, health in hosts.items()
        for each in health["findings"]
    ]
    rows.sort(key=lambda row: ("FATAL", "warning", "info").index(row["severity"]))
    sound = sum(not health["findings"] and not health["unread"] for health in hosts.values())
    parts = [table.render(rows, _COLUMNS)] if rows else []
    for name, health in hosts.items():
        unread = f"Not known: {health['unread']}." if health["unread"] else ""
        if said := "\n".join(filter(None, [unread, health["advice"]])):
            parts.append(f"{name}:\n{textwrap.indent(said, '  ')}")
    parts.append(f"Nothing was found on {sound} of {len(hosts)} host(s) with cards.")
    return "\n\n".join(parts)
