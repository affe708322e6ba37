"""Finds the cards that no job uses, and runs the proof's program on them."""

import re
import sys
from typing import List, Set

from ..facts import users
from ..machine import Facts, Machine
from .starting import PAST_MPS


def _given_to(machine: Machine, pods: List[str]) -> Set[str]:
    """A pod has its card before it opens it, and may size its memory by what it then finds free."""
    minors = {
        path.rpartition("nvidia")[2]
        for pid in users.processes_of(machine, pods)
        for path in machine.glob("/proc/{}/root/dev/nvidia[0-9]*".format(pid))
    }
    texts = map(machine.read, machine.glob("/proc/driver/nvidia/gpus/*/information"))
    cards = [dict(re.findall(r"^(GPU UUID|Device Minor):\s*(\S+)", text, re.M)) for text in texts]
    return {card.get("GPU UUID", "") for card in cards if card.get("Device Minor") in minors}


def devices(machine: Machine, pods: List[str]) -> List[str]:
    """Name by its UUID each card, or each MIG device of a card, that runs nothing and is none of those pods'."""
    listing = machine.must(["nvidia-smi", "-L"], timeout=60).out
    running = machine.must(["nvidia-smi", "--query-compute-apps=gpu_uuid", "--format=csv,noheader"], timeout=60).out
    taken = _given_to(machine, pods) | set(running.split())
    cards = [re.findall(r"\(UUID: (\S+)\)", card) for card in re.split(r"^GPU \d+:", listing, flags=re.M)[1:]]
    return [device for uuids in cards if taken.isdisjoint(uuids) for device in uuids[1:] or uuids]


def compute(machine: Machine, arguments: List[str], pods: List[str], timeout: int) -> Facts:
    """Run the program with the host's own Python."""
    idle = devices(machine, pods)
    machine.environment["CUDA_MPS_PIPE_DIRECTORY"] = PAST_MPS
    return {"idle": idle, "computed": machine.must([sys.executable, *arguments, *idle], timeout).out if idle else ""}
