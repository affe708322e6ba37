"""A host's end of passing a large file through the controller, which logs in as a user who need not be root."""

import contextlib
import os
import shutil
import tempfile
import uuid
from typing import IO

from .machine import Facts, HostError, Machine, sha256

OUTBOX = "/var/cache/gpufleet-outbox"


def offer(machine: Machine, stream: IO[bytes]) -> Facts:
    """Save a stream where only those can read it who are told its name."""
    withdraw(machine)
    os.mkdir(machine.root + OUTBOX)
    os.chmod(machine.root + OUTBOX, 0o711)
    path = "{}/{}".format(OUTBOX, uuid.uuid4().hex)
    try:
        with open(machine.root + path, "wb") as copy:
            os.chmod(copy.name, 0o644)
            shutil.copyfileobj(stream, copy, 1024 * 1024)
    except BaseException:
        withdraw(machine)
        raise
    return {"path": path, "sha256": machine.digest(path)}


def withdraw(machine: Machine) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(machine.root + OUTBOX)


def receive(machine: Machine, source: str, dest: str, expected: str) -> None:
    """The copy is what is checked, since the source belongs to the login user."""
    folder = os.path.dirname(machine.root + dest)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix="part-") as private:
        part = shutil.copyfile(machine.root + source, private + "/file")
        with open(part, "rb") as stream:
            if sha256(stream) != expected:
                raise HostError("It arrived with another checksum than {}.".format(expected))
        os.chmod(part, 0o600)
        os.replace(part, machine.root + dest)
    os.unlink(machine.root + source)
