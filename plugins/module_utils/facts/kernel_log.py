"""The errors that NVIDIA's driver has logged in this boot: Xid for a card, and SXid for an NVSwitch."""

import contextlib
import re
from typing import Dict, Iterator, List, Tuple

from .. import records, store
from ..machine import Facts, Machine

RESETS = "/run/gpufleet-resets.json"  # for each card, the time of the last line that came before we reset it

# The kernel's buffer soon wraps, and the journal may be off or rotated, so each makes up for the other.
_SOURCES = (
    ["dmesg"],
    ["journalctl", "--dmesg", "--boot", "--quiet", "--no-pager", "--output=short-monotonic", "--lines=50000"],
)
_SECONDS = 15
_MOST_EVENTS = 200
# Anchored, since other lines quote what users choose, such as the names of files.
_LINE = re.compile(r"^\[ *([\d.]+)\] *(?:\[ *[TC]\d+\] *)?(?:\S+ kernel: )?((?:NVRM|nvidia-nvswitch\d+): .*)", re.M)
_SLOT = r"([0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2})"
_ERROR = re.compile(r"\S+ (S?Xid) \((?:PCI:)?" + _SLOT + r"(?:\.\d)?\): (\d{1,9}),(.*)", re.I)
_LOST = re.compile(r"NVRM: GPU (?:at )?" + _SLOT + r"\.\d:? (?:GPU )?has fallen off the bus", re.I)
_FATALITY = {"Xid": re.compile(r"\b(Fatal|Nonfatal) +XC\d"), "SXid": re.compile(r"^ (Fatal|Non-fatal),")}
_LOADED = "NVRM: loading NVIDIA"
_FELL_OFF_THE_BUS, _RECOVERY_CHANGED = 79, 154

_Key = Tuple[str, str, int, bool]  # the kind, the address, the code, and whether the line says Fatal


def _errors(lines: List[Tuple[str, str]]) -> Iterator[Tuple[_Key, float, str]]:
    for time, text in lines:
        error, lost = _ERROR.match(text), _LOST.match(text)
        if error and error.group(1) in _FATALITY:
            kind, slot, code, rest = error.groups()
            fatal = _FATALITY[kind].findall(rest)[-1:] == ["Fatal"]
            yield (kind, slot.lower() + ".0", int(code), fatal), float(time), text
        elif lost:
            yield ("Xid", lost.group(1).lower() + ".0", _FELL_OFF_THE_BUS, False), float(time), text


def events(logs: List[str], resets: Dict[str, float]) -> List[Facts]:
    """Sum up each code of each device. It is `stale` if the device has been set up anew since its last line."""
    found: Dict[_Key, Facts] = {}
    loaded, resets = -1.0, dict(resets)
    for lines in map(_LINE.findall, logs):
        loaded = max([loaded, *(float(time) for time, text in lines if text.startswith(_LOADED))])
        counts: Dict[_Key, int] = {}
        for key, time, text in _errors(lines):
            counts[key] = counts.get(key, 0) + 1
            event = found.setdefault(key, dict(zip(("kind", "address", "code", "fatal"), key), count=0, time=time))
            event["count"] = max(event["count"], counts[key])
            if time >= event["time"]:
                event.update(time=time, line=re.sub("[^ -~]", "?", text.strip()[:300]))  # a job chooses its own name
            if key[2] == _RECOVERY_CHANGED and text.rstrip().endswith("(None)"):
                resets[key[1]] = max(time, resets.get(key[1], time))
    return [
        dict(event, stale=event["time"] < loaded or event["time"] <= resets.get(event["address"], -1.0))
        for event in sorted(found.values(), key=lambda event: event["time"])[-_MOST_EVENTS:]
    ]


def _resets(machine: Machine) -> Dict[str, float]:
    """Without a record that can be read, every line counts."""
    with contextlib.suppress(records.RecordError):
        return dict(records.read(machine.read(RESETS), {"times": {str: float}})["times"])
    return {}


def read(machine: Machine) -> Facts:
    results = [machine.run(command, _SECONDS) for command in _SOURCES]
    logs = [result.out for result in results if not result.rc]
    return {
        "events": events(logs, _resets(machine)),
        "log_unread": "" if logs else results[0].tail(1) or "dmesg failed",
    }


def note_reset(machine: Machine, addresses: List[str]) -> None:
    """The log's own times are kept, since its clock drifts from any that a program can read."""
    times = _resets(machine)
    for event in read(machine)["events"]:
        if event["address"] in addresses:
            times[event["address"]] = max(event["time"], times.get(event["address"], 0.0))
    store.write_record(machine.root + RESETS, {"times": times})
