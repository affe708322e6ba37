"""What the driver knows of each card's health. Asking for it takes nothing from a job.

It is read from the whole report, since one field that a driver does not know fails a query for fields.
"""

import re
from typing import List, Optional

from ..machine import Facts, Machine
from . import gpu, kernel_log

_PRODUCT_NAME = "/sys/class/dmi/id/product_name"
_HEADING = re.compile(r"^GPU [0-9A-F]*([0-9A-F]{4}:[0-9A-F]{2}:[0-9A-F]{2}\.\d)[ \t]*$", re.M)
# By the names that GPU Feature Discovery gives them.
_OF_MIG_DEVICE = {
    "memory": r"FB Memory Usage\s+Total",
    "multiprocessors": "Multiprocessor count",
    "engines.copy": "Copy Engine count",
    "engines.decoder": "Decoder count",
    "engines.encoder": "Encoder count",
    "engines.jpeg": "JPG count",
    "engines.ofa": "OFA count",
}
_SLOWDOWNS = ("HW Slowdown", "HW Thermal Slowdown", "HW Power Brake Slowdown", "SW Thermal Slowdown")


def read(machine: Machine, driver: Facts, timeout: int) -> Facts:
    found: Facts = {"cards": {}, "unread": "", **kernel_log.read(machine)}
    smi = driver["smi"]
    if not smi["gpus"]:  # and what failed or hung once is not asked again
        return dict(found, unread=smi["error"] or "nvidia-smi can't be run")
    # It reports on the cards that answer, whatever it exits with.
    report = gpu.nvidia_smi(machine, ["-q"], timeout)
    found["cards"] = cards(report.out + report.err)
    if not found["cards"]:
        return dict(found, unread=report.tail(1) or "nvidia-smi -q exited with {}".format(report.rc))
    found["features"] = dict(features(report.out), machine=machine.read(_PRODUCT_NAME).strip())
    if len(found["cards"]) > 1:
        active = active_links(gpu.nvidia_smi(machine, ["nvlink", "-s"], timeout).out)
        for card in found["cards"].values():
            card["nvlinks"] = active.get(card["uuid"])
    return found


def _entries(section: str) -> Facts:
    """Return each value by the headings that it is indented under, such as `Remapped Rows/Pending`."""
    entries, headings = {}, [(-1, "")]
    for line in filter(str.strip, section.splitlines()):
        depth = len(line) - len(line.lstrip())
        name, __, value = line.partition(" : ")
        headings = [each for each in headings if each[0] < depth] + [(depth, name.strip())]
        entries["/".join(each[1] for each in headings[1:])] = value.strip()
    return entries


def _sum(entries: Facts, pattern: str) -> int:
    """A card that lacks a counter gives N/A."""
    return sum(int(value) for key, value in entries.items() if value.isdigit() and re.fullmatch(pattern, key))


def _any_yes(entries: Facts, pattern: str) -> bool:
    return any(value == "Yes" and re.fullmatch(pattern, key) for key, value in entries.items())


def _recovery_action(entries: Facts) -> str:
    """Drivers before 570 have two flags in its place."""
    if entries.get("GPU Reset Status/Reset Required") == "Yes":
        return "Reset"
    if entries.get("GPU Reset Status/Drain and Reset Recommended") == "Yes":
        return "Drain and Reset"
    return _known(entries.get("GPU Recovery Action"))


def _known(value: Optional[str]) -> str:
    return "" if value in (None, "", "N/A", "[N/A]", "Not Supported") else str(value)


def _slowdowns(entries: Facts) -> List[str]:
    active = {key.rpartition("/")[2] for key, value in entries.items() if value == "Active" and key[:7] == "Clocks "}
    return [name for name in _SLOWDOWNS if name in active]


def _card(entries: Facts) -> Facts:
    width = entries.get("PCI/GPU Link Info/Link Width/Current", "").rstrip("x")
    return {
        "uuid": entries.get("GPU UUID", ""),
        "serial": _known(entries.get("Serial Number")),
        "vbios": _known(entries.get("VBIOS Version")),
        "recovery_action": _recovery_action(entries),
        "uncorrectable_errors": _sum(entries, r"ECC Errors/Volatile/(\w+ Uncorrectable.*|Double Bit/Total)"),
        "sram_worn": _any_yes(entries, r"ECC Errors/Aggregate/SRAM Threshold Exceeded"),
        "unrepairable": _any_yes(entries, r"ECC Errors/Unrepairable Memory"),
        "repair_pending": _any_yes(entries, r"ECC Errors/\w+ Repair Pending"),
        "remapped_rows": _sum(entries, r"Remapped Rows/Uncorrectable Error"),
        "remap_pending": _any_yes(entries, r"Remapped Rows/Pending"),
        "remap_failed": _any_yes(entries, r"Remapped Rows/Remapping Failure Occurred"),
        "retired_pages": _sum(entries, r"Retired Pages/\w+ Bit ECC"),
        "retirement_pending": _any_yes(entries, r"Retired Pages/Pending.*"),
        "slowdowns": _slowdowns(entries),
        "link_width": int(width) if width.isdigit() else 0,
        "fabric": {key[7:]: value for key, value in entries.items() if key[:7] == "Fabric/" and _known(value)},
        "nvlinks": None,
    }


def cards(report: str) -> Facts:
    """Read the output of `nvidia-smi -q`, and return the cards by their addresses as sysfs has them."""
    parts = _HEADING.split(report)
    corrupt = re.findall(r"inforom is corrupted at gpu \w*(\w{4}:\w+:\w+\.\d)", report.lower())
    return {
        address.lower(): dict(_card(_entries(section)), inforom_corrupt=address.lower() in corrupt)
        for address, section in zip(parts[1::2], parts[2::2])
    }


def _mig_device(text: str) -> Facts:
    found = {name: re.search(heading + r"\s*: (\d+)", text) for name, heading in _OF_MIG_DEVICE.items()}
    return {name: each.group(1) for name, each in found.items() if each}


def features(report: str) -> Facts:
    """Read what the same report tells of the driver's CUDA, and of each card's MIG devices in their order."""
    cuda, parts = re.search(r"^CUDA (?:UMD )?Version\s*: (\d+\.\d+)", report, re.M), _HEADING.split(report)
    devices = {
        address.lower(): list(map(_mig_device, re.findall(r"^    MIG Device\s*\n((?: {5}.*\n)*)", section, re.M)))
        for address, section in zip(parts[1::2], parts[2::2])
    }
    return {"cuda": cuda.group(1) if cuda else "", "mig_devices": {key: each for key, each in devices.items() if each}}


def active_links(status: str) -> Facts:
    """Count them in the output of `nvidia-smi nvlink -s`, by UUID. A card that has none to tell of is left out."""
    parts = re.split(r"^GPU \d+: .*\(UUID: (\S+)\)", status, flags=re.M)
    return {
        uuid: len(re.findall(r"Link \d+: [\d.]+ GB/s", text))
        for uuid, text in zip(parts[1::2], parts[2::2])
        if re.search(r"Link \d+:|all links are inactive", text, re.I)
    }
