"""nvidia-smi."""

import argparse
from typing import Any

from lab.standins import kernel, mig, nvml

NO_DRIVER = (
    "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. "
    "Make sure that the latest NVIDIA driver is installed and running.\n"
)
INVALID = "Invalid combination of input arguments. Please run 'nvidia-smi -h' for help.\n"
COMPUTE_MODE = kernel.PROC_DRIVER / ".compute_mode"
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
}


def _query(view: dict[str, Any], fields: list[str], style: list[str]) -> tuple[int, str]:
    for field in fields:
        if field not in FIELDS or (field == "compute_cap" and int(view["module"].partition(".")[0]) < 510):
            return 2, f'Field "{field}" is not a valid field to query.\n'
    lines = [] if "noheader" in style else [", ".join(fields).replace("memory.total", "memory.total [MiB]")]
    shared = {"count": len(view["cards"]), "driver": view["module"], "unit": "" if "nounits" in style else " MiB"}
    shared["persistence"] = "Enabled" if view.get("persistent") else "Disabled"
    shared["mode"] = COMPUTE_MODE.read_text() if COMPUTE_MODE.exists() else "Default"
    for index, card in enumerate(view["cards"]):
        values = {
            **card,
            **shared,
            "index": index,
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
    parser.add_argument("--format", default="")
    parser.add_argument("-c", "--compute-mode", choices=["DEFAULT", "EXCLUSIVE_PROCESS", "PROHIBITED"])
    parser.add_argument("-i")
    parser.add_argument("-mig", choices=["0", "1"])
    of_mig = words[:1] == ["mig"]
    args, unknown = parser.parse_known_args([] if of_mig else words)
    style = args.format.split(",")
    if unknown or bool(args.query_gpu) != ("csv" in style):
        return 2, INVALID
    if not view["module"]:
        return 9, NO_DRIVER
    if view["module"] != view["library"]:
        short = ".".join(str(view["library"]).split(".")[:2])
        return 18, f"Failed to initialize NVML: Driver/library version mismatch\nNVML library version: {short}"
    if not view["cards"]:
        return 6, "No devices were found"
    if of_mig:
        return mig.command(view["cards"], words[1:])
    if args.mig:
        return mig.set_mode(mig.chosen(view["cards"], args.i), args.mig == "1")
    if args.compute_mode:
        COMPUTE_MODE.write_text(args.compute_mode.title())
        return 0, "All done."
    if args.query_gpu:
        return _query(view, args.query_gpu.split(","), style)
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
    print(text)
    return code
