"""nvidia-smi."""

import argparse
from pathlib import Path
from typing import Any

from lab.standins import kernel, mig, nvml, smi_health, usage

NO_DRIVER = (
    "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. "
    "Make sure that the latest NVIDIA driver is installed and running.\n"
)
INVALID = "Invalid combination of input arguments. Please run 'nvidia-smi -h' for help.\n"
NEEDS_RESET = "[GPU requires reset]"
FIELDS = {
    "index": "{index}",
    "count": "{count}",
    "uuid": "{uuid}",
    "name": "{name}",
    "memory.total": "{memory}{unit}",
    "compute_cap": "{capability}",
    "driver_version": "{driver}",
    "pci.bus_id": "{bus}",
    "persistence_mode": "{persistence}",
    "compute_mode": "{mode}",
    "mig.mode.current": "{mig}",
    "pstate": "{pstate}",
    "temperature.gpu": "{temperature}",
    "clocks_throttle_reasons.active": "0x{reasons:016X}",
}


def _file(view: dict[str, Any], card: mig.Card) -> Path:
    return Path(view.get("usage", kernel.USAGE), card["slot"])


def _applications(view: dict[str, Any], cards: list[mig.Card], field: str, style: list[str]) -> tuple[int, str]:
    if field != "gpu_uuid":
        return 2, f"The lab's stand-in knows only the field gpu_uuid, not {field}."
    lines = [] if "noheader" in style else [field]
    for card in cards:
        lines += [card["uuid"]] * len(usage.contexts(_file(view, card)))
    return 0, "\n".join(lines)


def _set_compute_mode(view: dict[str, Any], cards: list[mig.Card], mode: str) -> tuple[int, str]:
    try:
        for card in cards:
            _file(view, card).write_text(mode.title())
    except OSError:
        return 4, "Unable to set the compute mode: Insufficient Permissions"
    return 0, "All done."


def _query(view: dict[str, Any], cards: list[mig.Card], fields: list[str], style: list[str]) -> tuple[int, str]:
    for field in fields:
        if field not in FIELDS or (field == "compute_cap" and int(view["module"].partition(".")[0]) < 510):
            return 2, f'Field "{field}" is not a valid field to query.\n'
    lines = [] if "noheader" in style else [", ".join(fields).replace("memory.total", "memory.total [MiB]")]
    shared = {"count": len(view["cards"]), "driver": view["module"], "unit": "" if "nounits" in style else " MiB"}
    shared["persistence"] = "Enabled" if view.get("persistent") else "Disabled"
    for card in cards:
        stuck = "needs-reset" in card.get("faults", [])
        values = {
            **card,
            **shared,
            "index": view["cards"].index(card),
            "mode": usage.mode(_file(view, card)),
            "pstate": NEEDS_RESET if stuck else "P0",
            "temperature": NEEDS_RESET if stuck else 34,
            "reasons": 0x4 | smi_health.BRAKE * ("power-brake" in card.get("faults", [])),
            "mig": card.get("mode", "[N/A]"),
            "bus": "0000" + card["slot"].upper(),
        }
        lines.append(", ".join(FIELDS[field].format(**values) for field in fields))
    return 0, "\n".join(lines)


def answer(view: dict[str, Any], words: list[str]) -> tuple[int, str]:
    """Return the exit code and the output."""
    parser = argparse.ArgumentParser(prog="nvidia-smi", allow_abbrev=False)
    parser.add_argument("-L", "--list-gpus", action="store_true")
    parser.add_argument("--query-gpu")
    parser.add_argument("--query-compute-apps")
    parser.add_argument("--format", default="")
    parser.add_argument("-c", "--compute-mode", choices=["DEFAULT", "EXCLUSIVE_PROCESS", "PROHIBITED"])
    parser.add_argument("-i", "--id")
    parser.add_argument("-mig", choices=["0", "1"])
    parser.add_argument("-q", "--query", action="store_true")
    parser.add_argument("-r", "--gpu-reset", action="store_true")
    of_mig, of_links = words[:1] == ["mig"], words == ["nvlink", "-s"]
    args, unknown = parser.parse_known_args([] if of_mig or of_links else words)
    style = args.format.split(",")
    if unknown or bool(args.query_gpu) + bool(args.query_compute_apps) != ("csv" in style):
        return 2, INVALID
    if not view["module"]:
        return 9, NO_DRIVER
    if view["module"] != view["library"]:
        short = ".".join(str(view["library"]).split(".")[:2])
        return 18, f"Failed to initialize NVML: Driver/library version mismatch\nNVML library version: {short}"
    if not (cards := mig.chosen(view["cards"], args.id)):
        return 6, "No devices were found"
    if of_mig:
        return mig.command(view["cards"], words[1:])
    if of_links or args.query:
        return 0, smi_health.links(cards) if of_links else smi_health.report(cards, view["module"])
    if args.gpu_reset:
        return smi_health.reset(cards)
    if args.mig:
        return mig.set_mode(cards, args.mig == "1")
    if args.compute_mode:
        return _set_compute_mode(view, cards, args.compute_mode)
    if args.query_compute_apps:
        return _applications(view, cards, args.query_compute_apps, style)
    if args.query_gpu:
        return _query(view, cards, args.query_gpu.split(","), style)
    lines = []
    for index, card in enumerate(view["cards"]):
        lines.append(f"GPU {index}: {card['name']} (UUID: {card['uuid']})")
        lines += [f"  MIG {d['name']:<11} Device {n:>2}: (UUID: {d['uuid']})" for n, d in enumerate(mig.devices(card))]
    heading = [] if args.list_gpus else [f"NVIDIA-SMI {view['module']}    Driver Version: {view['module']} (simulated)"]
    return 0, "\n".join(heading + lines)


def main(words: list[str]) -> int:
    """Print the answer. Like the real program, first load the module if run as root on a host."""
    if not nvml.INJECTED.exists():
        kernel.load_on_demand("nvidia")
    code, text = answer(nvml.view(), words)
    if text:
        print(text)
    return code
