"""What can be found wrong with a card, and what is to be done about it."""

from typing import Literal, TypedDict

Severity = Literal["fatal", "warning", "info"]
Remedy = Literal["none", "reset", "reboot", "inspect", "replace"]  # each goes further than the one before


class Finding(TypedDict):
    card: str | None  # its address, unless it is of a switch or of the whole host
    code: str  # one word, as the reason of a Node's condition is
    severity: Severity
    remedy: Remedy
    evidence: str


class ShownFinding(Finding):
    serial: str | None


class HostHealth(TypedDict):
    node: str
    findings: list[ShownFinding]
    unread: str | None
    advice: str  # empty unless something is to be done
