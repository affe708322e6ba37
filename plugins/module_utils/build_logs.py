"""Picks the lines that say why a driver did not build or install."""

import os
import re
import time
from typing import List

from .machine import Machine

_LOGS = ("/var/log/nvidia-installer.log", "/var/log/nvidia-uninstall.log", "/var/lib/dkms/nvidia*/*/build/make.log")
_ERROR = re.compile(r"(?<![\w=-])error\b ?[:!]|\*\*\*|^E: |No space left|: not found$", re.I)
_LINES = 5
_WIDTH = 300


def errors(text: str) -> List[str]:
    """The first are the cause, and the rest follow from them."""
    lines = [line.strip()[:_WIDTH] for line in text.splitlines() if _ERROR.search(line)]
    return sorted(set(lines), key=lines.index)[:_LINES]


def excerpt(text: str) -> List[str]:
    return errors(text) or [line.strip()[:_WIDTH] for line in text.strip().splitlines()[-_LINES:]]


def read(machine: Machine, path: str) -> str:
    """Read a log's end, since a build that goes well for long writes megabytes."""
    return machine.run(["tail", "-n", "3000", machine.root + path]).out


def describe(machine: Machine, output: str, seconds: float) -> str:
    """`output` is the failed program's. A log that is older than `seconds` is an earlier run's."""
    paths = [path for pattern in _LOGS for path in machine.glob(pattern)]
    recent = [path for path in paths if time.time() - os.path.getmtime(machine.root + path) < seconds]
    lines = excerpt(output)
    lines += [line for path in recent for line in errors(read(machine, path)) if line not in lines][:_LINES]
    rest = "The rest is in {} on the host.".format(" and ".join(recent)) if recent else "It wrote no log."
    return "\n".join(["The driver could not be installed:", *lines, rest])
