"""nvidia-smi, nvidia-persistenced and CUDA, which know only what the loaded modules and sysfs tell them."""

import argparse
import os
import re
import signal
import stat
import subprocess
from pathlib import Path
from typing import Any

from lab.standins import kernel, usage
from lab.standins.smi import answer

VERSION = Path("/proc/driver/nvidia/version")
LIBRARY = Path("/usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1")
PID_FILE = Path("/run/nvidia-persistenced/nvidia-persistenced.pid")
UVM = Path("/sys/module/nvidia_uvm")
MAJOR = 195
T4 = {"name": "Tesla T4", "memory": 15360, "capability": "7.5"}


def _wake() -> list[str]:
    """Load the module and make its device nodes, as NVIDIA's programs do for root. Return the cards' slots."""
    if os.geteuid() == 0 and not VERSION.exists():
        subprocess.run(["/sbin/modprobe", "--quiet", "nvidia"], check=False)
    slots = sorted(path.name for path in Path("/sys/bus/pci/drivers/nvidia").glob("0000:*"))
    if os.geteuid() == 0 and slots:
        usage.prepare(kernel.USAGE, slots)
        for name, minor in {"ctl": 255, **{str(index): index for index in range(len(slots))}}.items():
            if not Path(f"/dev/nvidia{name}").exists():
                os.mknod(f"/dev/nvidia{name}", stat.S_IFCHR | 0o666, os.makedev(MAJOR, minor))
    return slots


def _view() -> dict[str, Any]:
    cards = [
        {**T4, "slot": slot, "minor": index, "uuid": f"GPU-00000000-0000-0000-0000-{index:012}"}
        for index, slot in enumerate(_wake())
    ]
    module = re.findall(r"\d{3}\.[\d.]+", VERSION.read_text())[0] if VERSION.exists() else ""
    library = LIBRARY.resolve().name.removeprefix("libnvidia-ml.so.")
    return {"cards": cards, "module": module, "library": library, "uvm": UVM.exists(), "usage": str(kernel.USAGE)}


def smi(words: list[str]) -> int:
    """List the cards that the module has bound."""
    code, text = answer(_view(), words)
    if text:
        print(text)
    return code


def cuda(_words: list[str]) -> None:
    """Answer libcuda's calls, after loading nvidia_uvm as NVIDIA's library does for root."""
    # Imports are slow under emulation, and nvidia-smi does not need this one.
    from lab.standins import cuda_calls

    if os.geteuid() == 0 and not UVM.exists():
        subprocess.run(["/sbin/modprobe", "--quiet", "nvidia_uvm"], check=False)
    cuda_calls.serve(_view())


def persistenced(words: list[str]) -> int | str:
    """Fork a daemon that holds the cards open, and so keeps the module in use."""
    parser = argparse.ArgumentParser(prog="nvidia-persistenced", allow_abbrev=False)
    parser.add_argument("-V", "--verbose", action="store_true")
    parser.parse_args(words)
    if not [os.open(f"/dev/nvidia{index}", os.O_RDWR) for index in range(len(_wake()))]:
        return "nvidia-persistenced failed to initialize: it found no card."
    if daemon := os.fork():
        PID_FILE.parent.mkdir(exist_ok=True)
        PID_FILE.write_text(f"{daemon}\n")
    else:
        os.setsid()
        signal.pause()
    return 0
