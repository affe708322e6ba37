"""nvidia-smi's -q, nvlink -s and --gpu-reset."""

import zlib
from typing import Any

from lab.standins import kernel, mig, sickness

LINKS = 12  # of an A100
BRAKE = 0x88  # NVML's bits for a hardware slowdown by the power brake
CUDA = {"470": "11.4", "550": "12.4", "570": "12.8", "580": "13.0"}
Section = dict[str, Any]


def _yes(condition: bool) -> str:
    return "Yes" if condition else "No"


def _recovery(faults: list[str], branch: int) -> Section:
    reset = bool({"needs-reset", "xid-119", "xid-120"} & set(faults))
    if branch >= 570:
        return {"GPU Recovery Action": "Reboot" if "xid-79" in faults else "Reset" if reset else "None"}
    flags = {"Reset Required": _yes("needs-reset" in faults), "Drain and Reset Recommended": "N/A"}
    return {"GPU Reset Status": flags} if branch >= 535 else {}


def _memory(card: mig.Card, faults: list[str]) -> Section:
    """Only Ampere and later remap rows, and a real T4 would show neither fault. Here any card can have them."""
    pending, failed = "remap-pending" in faults, "remap-failed" in faults
    remaps = float(card["capability"]) >= 8 or pending or failed
    rows = {
        "Correctable Error": 0,
        "Uncorrectable Error": int(pending or failed),
        "Pending": _yes(pending),
        "Remapping Failure Occurred": _yes(failed),
    }
    pages = {"Single Bit ECC": 0, "Double Bit ECC": 0, "Pending Page Blacklist": "No"}
    counts = {f"{memory} {kind}": 0 for memory in ("SRAM", "DRAM") for kind in ("Correctable", "Uncorrectable")}
    return {
        "ECC Errors": {"Volatile": counts, "Aggregate": counts},
        "Retired Pages": dict.fromkeys(pages, "N/A") if remaps else pages,
        "Remapped Rows": rows if remaps and card.get("mode") != "Enabled" else "N/A",
    }


def _mig_device(device: dict[str, Any]) -> Section:
    slices = int(device["name"][0])
    shared = {"Multiprocessor count": 14 * slices, "Copy Engine count": slices}
    return {"Device Attributes": {"Shared": shared}, "FB Memory Usage": {"Total": f"{mig.MEMORY[device['name']]} MiB"}}


def _report(card: mig.Card, branch: int) -> Section:
    faults = card.get("faults", [])
    braked = "Active" if "power-brake" in faults else "Not Active"
    reasons = {
        "SW Power Cap": "Active",  # as on a sound idle card
        "HW Slowdown": braked,
        "    HW Thermal Slowdown": "Not Active",
        "    HW Power Brake Slowdown": braked,
        "SW Thermal Slowdown": "Not Active",
    }
    width = {"Max": "16x", "Current": "4x" if "narrow-link" in faults else "16x"}
    return {
        "Product Name": card["name"],
        "MIG Device": list(map(_mig_device, mig.devices(card))) or "None",
        "Serial Number": f"132{zlib.crc32(card['uuid'].encode()):010}",
        "GPU UUID": card["uuid"],
        "VBIOS Version": "90.04.96.00.01",
        **_recovery(faults, branch),
        "PCI": {"Bus Id": f"0000{card['slot'].upper()}", "GPU Link Info": {"Link Width": width}},
        "Clocks Event Reasons" if branch >= 535 else "Clocks Throttle Reasons": reasons,
        **_memory(card, faults),
        "Fabric": {"State": "N/A", "Status": "N/A"},
    }


def _lines(section: Section, indent: str) -> list[str]:
    lines = []
    for name, value in (
        (name, one) for name, each in section.items() for one in (each if isinstance(each, list) else [each])
    ):
        nested = isinstance(value, dict)
        lines += [indent + name, *_lines(value, indent + "    ")] if nested else [f"{indent + name:<42}: {value}"]
    return lines


def report(cards: list[mig.Card], version: str) -> str:
    """Return those parts of the report that tell of health, CUDA and MIG."""
    heading = {"Driver Version": version, "CUDA Version": CUDA[version[:3]], "Attached GPUs": len(cards)}
    sections = {f"GPU 0000{card['slot'].upper()}": _report(card, int(version.partition(".")[0])) for card in cards}
    return "\n".join(["", "==============NVSMI LOG==============", "", *_lines({**heading, **sections}, "")])


def links(cards: list[mig.Card]) -> str:
    """Return the state of the NVLinks, which only the A100 has."""
    lines = []
    for index, card in enumerate(cards):
        lines.append(f"GPU {index}: {card['name']} (UUID: {card['uuid']})")
        if not card.get("mig"):
            lines.append("Device does not have or support Nvlink")
        elif card.get("mode") == "Enabled":
            lines.append("Nvlink queries are not supported for Devices in MIG mode")
        else:
            down = LINKS - 1 if "nvlink-down" in card.get("faults", []) else None
            lines += [f"\t Link {link}: {'<inactive>' if link == down else '25 GB/s'}" for link in range(LINKS)]
    return "\n".join(lines)


def reset(cards: list[mig.Card]) -> tuple[int, str]:
    """Reset cards, unless any process has one of the driver's devices open."""
    names = [f"GPU 0000{card['slot'].upper()}" for card in cards]
    if kernel.has_fault("no-reset"):
        return mig.UNSUPPORTED, f"Resetting {names[0]} is not supported."
    if kernel.open_devices():
        return 255, f"The following GPUs could not be reset:\n  {names[0]}: In use by another client"
    for card in cards:
        mig.forget(card)
    if (last := kernel.profile()["cards"][-1]["slot"]) in (card["slot"] for card in cards):
        sickness.cure(sickness.CURED_BY_RESET, last)
    return 0, "\n".join([*(f"{name} was successfully reset." for name in names), "All done."])


def dmesg(words: list[str]) -> int | str:
    """Print the simulated kernel's log, and nothing of the controller's."""
    if words:
        return "dmesg: the lab's stand-in takes no options"
    cards = kernel.profile()["cards"]
    for line in sickness.lines(cards[-1]["slot"]) if cards and kernel.loaded("nvidia") else []:
        print(line)
    return 0
