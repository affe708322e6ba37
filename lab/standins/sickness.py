"""The faults of a host's last card that show in the kernel's log and in nvidia-smi's reports, and what cures them."""

import json
import re
import time
from pathlib import Path

FAULTS = Path("/etc/lab/faults")
LOG = Path("/run/lab/kmsg.json")
OF_LAST_CARD = re.compile(
    r"wrong-result|needs-reset|xid-\d+|remap-(pending|failed)|nvlink-down|power-brake|narrow-link"
)
CURED_BY_RESET = re.compile(r"xid-(?!79$|151$)\d+|remap-pending|needs-reset")
CURED_BY_BOOT = re.compile(r"xid-\d+|remap-pending|needs-reset|nvlink-down")
TEXTS = {
    13: "Graphics Exception: ESR 0x404600=0x80000002",
    79: "GPU has fallen off the bus.",
    119: "Timeout after 6s of waiting for RPC response from GPU0 GSP! Expected function 76 (GSP_RM_CONTROL).",
}


def xids(faults: list[str]) -> list[int]:
    """Return the codes among some faults."""
    return [int(fault[4:]) for fault in faults if re.fullmatch(r"xid-\d+", fault)]


def _read(slot: str) -> tuple[list[str], dict[str, str]]:
    """Return the lines that are there for good, and the line of each present fault, dated when it was first seen."""
    past, present = json.loads(LOG.read_text() if LOG.exists() else "[[], {}]")
    lines = {}
    for code in xids(FAULTS.read_text().split()):
        text = f"NVRM: Xid (PCI:{slot[:-2]}): {code}, pid=4242, name=python3, {TEXTS.get(code, 'Ch 00000008')}"
        lines[f"xid-{code}"] = present.get(f"xid-{code}") or _dated(text)
    return past, lines


def _dated(text: str) -> str:
    return f"[{time.monotonic():12.6f}] {text}"


def _write(past: list[str], present: dict[str, str]) -> None:
    LOG.parent.mkdir(exist_ok=True)
    LOG.write_text(json.dumps([past, present]))


def log(text: str) -> None:
    """Add a line to the kernel's log. The faults that are there are then logged again after it."""
    _write([*_read("")[0], _dated(text)], {})


def lines(slot: str) -> list[str]:
    """Return the log. A fault that is taken out of the file by hand has never happened."""
    past, present = _read(slot)
    _write(past, present)
    return [*past, *present.values()]


def cure(which: re.Pattern[str], slot: str = "") -> None:
    """End those faults, unless the host has `incurable`. With the card's slot, their lines stay in the log."""
    faults = FAULTS.read_text().split()
    if slot:
        past, present = _read(slot)
        _write([*past, *present.values()], {})
    if "incurable" not in faults and any(map(which.fullmatch, faults)):
        FAULTS.write_text("".join(f"{fault}\n" for fault in faults if not which.fullmatch(fault)))
