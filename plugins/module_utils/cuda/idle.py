"""Finds the cards that no job uses, and runs the proof's program on them."""

import re
import sys
from typing import List, Optional, Set

from ..facts import gpu, users
from ..machine import Facts, Machine
from .starting import PAST_MPS


def _given_away(machine: Machine, pods: Optional[List[str]]) -> Set[str]:
    """A container has its card before it opens it, and may size its memory by what it then finds free."""
    owners = [each for each in users.containers(machine) if pods is None or not each["pod"]]
    minors = {
        path.rpartition("nvidia")[2]
        for process in owners + users.processes_of(machine, pods or [])
        for path in machine.glob("/proc/{}/root/dev/nvidia[0-9]*".format(process["pid"]))
    }
    texts = map(machine.read, machine.glob("/proc/driver/nvidia/gpus/*/information"))
    cards = [dict(re.findall(r"^(GPU UUID|Device Minor):\s*(\S+)", text, re.M)) for text in texts]
    return {card.get("GPU UUID", "") for card in cards if card.get("Device Minor") in minors}


def devices(machine: Machine, pods: Optional[List[str]], in_service: bool = False) -> List[str]:
    """Name by its UUID each card, or each MIG device of a card, that can take work and is nobody's.

    `pods` are the UIDs of those whose cards are theirs; without it, any pod's are. On a host that is `in_service`, a
    job may start at any moment, and would fail on a card that takes only one process.
    """
    listing = machine.must(["nvidia-smi", "-L"], timeout=60).out
    running = machine.must(["nvidia-smi", "--query-compute-apps=gpu_uuid", "--format=csv,noheader"], timeout=60).out
    barred = ("Prohibited", "Exclusive_Process") if in_service else ("Prohibited",)
    taken = _given_away(machine, pods) | set(running.split())
    for card in gpu.smi(machine, gpu.loaded_version(machine), 60)["gpus"]:
        if card["compute_mode"] in barred or (card["mig"] and not card.get("devices")):
            taken.add(card["uuid"])
    cards = [re.findall(r"\(UUID: (\S+)\)", card) for card in re.split(r"^GPU \d+:", listing, flags=re.M)[1:]]
    return [device for uuids in cards if taken.isdisjoint(uuids) for device in uuids[1:] or uuids]


def compute(machine: Machine, arguments: List[str], idle: List[str], timeout: int) -> Facts:
    """Run the program with the host's own Python."""
    machine.environment["CUDA_MPS_PIPE_DIRECTORY"] = PAST_MPS
    return {"idle": idle, "computed": machine.must([sys.executable, *arguments, *idle], timeout).out if idle else ""}
