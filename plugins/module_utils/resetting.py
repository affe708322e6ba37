"""Resets cards that nothing uses any more."""

from typing import List

from .facts import gpu, kernel_log
from .machine import HostError, Machine

_SECONDS = 300


def reset(machine: Machine, cards: List[str], stop: List[str]) -> None:
    """`stop` names the services that hold the cards, which run again afterwards whatever happens."""
    try:
        for unit in stop:
            machine.must(["systemctl", "stop", "--", unit], _SECONDS)
        # Cards that are linked can be reset only together, with their switches, which is what naming none does.
        together = set(cards) == {card["address"] for card in gpu.pci(machine)["cards"]}
        result = gpu.nvidia_smi(machine, ["--gpu-reset", *([] if together else ["-i", ",".join(cards)])], _SECONDS)
        if result.rc:
            raise HostError("The reset failed: {}".format(" ".join(result.tail().split())))
        kernel_log.note_reset(machine, cards)
    finally:
        started = [machine.run(["systemctl", "start", "--", unit], _SECONDS) for unit in reversed(stop)]
    for result in started:
        if result.rc:
            raise HostError("The cards were reset, but a service did not start again: {}".format(result.tail()))
