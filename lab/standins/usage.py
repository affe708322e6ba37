"""What a host and its containers all know of a card: its compute mode, and the contexts on it.

Each card has one file, which holds the mode. A context is a read lock on that file, one byte for each byte of memory
that it uses. So it needs no right to write, and it ends with its process, however that ends.
"""

import fcntl
import os
import struct
from pathlib import Path

LOCK = struct.Struct("hhqqi4x")
# The whole card and each MIG device have a zone of the file's offsets, in which each context has a plot.
PLOT, PLOTS = 1 << 38, 1 << 20
ZONE, ZONES = PLOT * PLOTS, 9


def prepare(folder: Path, slots: list[str]) -> None:
    """Make the cards' files."""
    folder.mkdir(parents=True, exist_ok=True)
    for slot in slots:
        (folder / slot).touch()


def mode(file: Path) -> str:
    """Return the compute mode, as nvidia-smi spells it."""
    return (file.read_text() if file.exists() else "") or "Default"


def _lock(descriptor: int, command: int, kind: int, start: int, length: int) -> tuple[int, ...]:
    return LOCK.unpack(fcntl.fcntl(descriptor, command, LOCK.pack(kind, os.SEEK_SET, start, length, 0)))


def _held(descriptor: int, start: int, end: int) -> list[int]:
    """Return the length of each lock between two offsets, but for the descriptor's own."""
    if start >= end:
        return []
    found = _lock(descriptor, fcntl.F_OFD_GETLK, fcntl.F_WRLCK, start, end - start)
    if found[0] == fcntl.F_UNLCK:
        return []
    first, length = found[2:4]
    return [*_held(descriptor, start, first), length, *_held(descriptor, first + length, end)]


def contexts(file: Path) -> list[int]:
    """Return the bytes that each context on a card uses, those on its MIG devices included."""
    if not file.exists():
        return []
    with file.open() as opened:
        return _held(opened.fileno(), 0, ZONE * ZONES)


class Claim:
    """One context's part of a device's memory."""

    def __init__(self, file: Path, zone: int) -> None:
        self.descriptor, self.zone = os.open(file, os.O_RDONLY), zone * ZONE
        self.start, self.size = self.zone + int.from_bytes(os.urandom(4), "little") % PLOTS * PLOT, 0

    def others(self) -> list[int]:
        """Return the bytes that each other context on the device uses."""
        return _held(self.descriptor, self.zone, self.zone + ZONE)

    def resize(self, size: int) -> None:
        """Use that many bytes."""
        _lock(self.descriptor, fcntl.F_OFD_SETLK, fcntl.F_RDLCK, self.start, size)
        _lock(self.descriptor, fcntl.F_OFD_SETLK, fcntl.F_UNLCK, self.start + size, PLOT - size)
        self.size = size

    def close(self) -> None:
        """Give it all back."""
        os.close(self.descriptor)
