"""Sets the proof's CUDA program a fresh sum, and judges what it prints."""

import hashlib
import inspect
import json
import re
import secrets
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...module_utils.cuda import program
from ..model.errors import FleetError
from ..model.facts import CudaOutcome
from . import failures

# What a runtime, or Python itself, says of an image that lacks something.
_UNFIT_IMAGE = re.compile(r"python3\W+(executable file )?not found|executable file `python3`|No module named|SyntaxErr")
_IMAGE_REMEDY = "Unset it, or name a copy of its default: the proof needs sh, glibc, and python3 with ctypes."


class NoRoomError(FleetError):
    """The card has too little memory left for a context."""


def unfit_image(image: str, cause: str) -> FleetError:
    return FleetError(f"gpu_proof_image is {image}, which can't run the proof: {cause}", _IMAGE_REMEDY)


def check_image(image: str, printed: str) -> None:
    """Raise if what a container or its runtime printed shows that the image is at fault."""
    if line := next(filter(_UNFIT_IMAGE.search, printed.splitlines()), ""):
        raise unfit_image(image, line.strip()[-300:])
    if any(outcome.get("glibc") is False for outcome in _outcomes(printed)):
        raise unfit_image(image, "its C library is not glibc, which NVIDIA's driver needs.")


def _outcomes(printed: str) -> list[CudaOutcome]:
    return [json.loads(line[len(program.MARK) :]) for line in printed.splitlines() if line.startswith(program.MARK)]


@dataclass(frozen=True)
class Challenge:
    limit_mib: int = 0  # to which the program must find itself held, if to any
    seed: int = field(default_factory=lambda: secrets.randbits(32))

    @property
    def arguments(self) -> list[str]:
        """For Python. The UUIDs of the cards may follow."""
        return ["-c", inspect.getsource(program), str(self.seed), str(self.limit_mib)]

    @property
    def digest(self) -> str:
        products = ((i * i + self.seed) * 2654435761 % 2**32 for i in range(program.BLOCKS * program.THREADS))
        return hashlib.sha256(b"".join(struct.pack("<I", x ^ x >> 15) for x in products)).hexdigest()

    def judge(self, printed: str, subject: str, card: str = "") -> CudaOutcome:
        """Return what the program found on one card, or raise. `subject` says where it ran."""
        outcome = next((each for each in _outcomes(printed) if each["card"] == card), None)
        if outcome is None:
            raise FleetError(
                f"{subject} gave no result. {printed.strip()[-500:]}".rstrip(), "Look for the cause there."
            )
        if failure := failures.describe(outcome):
            kind = NoRoomError if outcome.get("code") == failures.OUT_OF_MEMORY else FleetError
            raise kind(f"{subject} could not run CUDA: {failure[0]}.", failure[1])
        if outcome["digest"] != self.digest:
            raise FleetError(
                f"{subject} computed a wrong result, on a {outcome['model']}.",
                "Do not use that card. Look for Xid lines in dmesg, and for ECC errors in nvidia-smi -q.",
            )
        if outcome["over_limit"]:
            raise FleetError(
                f"{subject} is not held to its {self.limit_mib} MiB: it saw {outcome['memory_mib']}, and took more.",
                "One pod could take its neighbours' memory. See the logs of the class's pods on the node.",
            )
        return outcome

    def judge_idle(self, result: Mapping[str, Any], where: str) -> str:
        """Judge a run on a host's idle cards, and return the evidence."""
        for card in result["idle"]:
            self.judge(result["computed"], f"The card {card}, {where},", card)
        kind = "MIG device" if any(card.startswith("MIG-") for card in result["idle"]) else "card"
        if not result["idle"]:
            return "every card is in use or set aside, so none was given work"
        return f"{len(result['idle'])} idle {kind}(s) computed the right answer {where}"
