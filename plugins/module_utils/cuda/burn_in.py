"""Works all the idle cards at once, as a job would, and watches their clocks meanwhile."""

import multiprocessing
import os
import re
import signal
import time
from typing import Any, Dict, List, Set

from ..machine import NOT_FOUND, Facts, Machine
from . import idle, load
from .starting import PAST_MPS

GRACE_SECONDS = 300  # to start, and to check the result
_SAMPLE_SECONDS = 2
# The bits of NVML's reasons that no sound, well-cooled card shows. The power cap is not among them.
_SLOWDOWNS = {0x8: "HW Slowdown", 0x20: "SW Thermal Slowdown", 0x40: "HW Thermal Slowdown", 0x80: "HW Power Brake"}
# dcgmi's levels, by the seconds that each takes.
_DIAG_LEVELS = ((900, 3), (120, 2), (0, 1))


def _child(card: str, seconds: int, pipe: Any) -> None:
    """One that hangs in the driver must not keep the module's output open."""
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    os.environ.update(CUDA_VISIBLE_DEVICES=card, CUDA_MPS_PIPE_DIRECTORY=PAST_MPS)
    pipe.send(load.outcome(seconds))


def _sample(machine: Machine, seen: Dict[str, Set[str]]) -> None:
    query = ["nvidia-smi", "--query-gpu=uuid,clocks_throttle_reasons.active", "--format=csv,noheader"]
    for line in machine.run(query).out.splitlines():
        uuid, __, reasons = line.partition(", ")
        if reasons.startswith("0x"):
            seen.setdefault(uuid, set()).update(name for bit, name in _SLOWDOWNS.items() if int(reasons, 16) & bit)


def _start(card: str, seconds: int) -> Any:
    """Each card gets a process of its own, since CUDA chooses its cards once."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    child = os.fork()
    if not child:
        try:
            _child(card, seconds, writer)
        finally:
            os._exit(0)
    writer.close()
    return child, reader


def _result(child: int, reader: Any) -> Facts:
    if not reader.poll():
        os.kill(child, signal.SIGKILL)  # with no wait, as it may sleep in the kernel for good
        return {"hung": True}
    try:
        return dict(reader.recv())
    except EOFError:
        status = os.waitpid(child, 0)[1]
        return {"signal": signal.Signals(os.WTERMSIG(status)).name if os.WIFSIGNALED(status) else "no result"}


def work(machine: Machine, cards: List[str], seconds: int) -> Facts:
    children, deadline = {card: _start(card, seconds) for card in cards}, time.monotonic() + seconds + GRACE_SECONDS
    slowdowns: Dict[str, Set[str]] = {}
    while time.monotonic() < deadline:
        working = [reader for __, reader in children.values() if not reader.poll()]
        if not working:
            break
        _sample(machine, slowdowns)
        working[0].poll(_SAMPLE_SECONDS)
    return {
        "cards": {card: _result(*each) for card, each in children.items()},
        "slowdowns": {uuid: sorted(names) for uuid, names in slowdowns.items() if names},
    }


def _diagnose(machine: Machine, seconds: int) -> Facts:
    level = next(level for takes, level in _DIAG_LEVELS if seconds >= takes)
    result = machine.run(["dcgmi", "diag", "-j", "-r", str(level)], timeout=3600 if level > 1 else 300)
    return {} if result.rc == NOT_FOUND else {"level": level, "rc": result.rc, "output": result.out or result.err}


def run(machine: Machine, seconds: int, pods: List[str]) -> Facts:
    """DCGM's tests take every card whole, and refuse mixed models. So each must be idle, and none split."""
    cards = idle.devices(machine, pods)
    models = re.findall(r"^GPU \d+: (.*) \(UUID", machine.must(["nvidia-smi", "-L"], timeout=60).out, re.M)
    whole = sum(card.startswith("GPU-") for card in cards) == len(models) and len(set(models)) == 1
    return dict(work(machine, cards, seconds), dcgm=_diagnose(machine, seconds) if whole else {})
