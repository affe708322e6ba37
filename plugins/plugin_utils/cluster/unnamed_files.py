"""Files for keys that are in no folder, so that the kernel frees them with the process, however that ends."""

import os
import tempfile
from pathlib import Path
from typing import IO

_held: list[IO[bytes]] = []


def mkstemp(**__: object) -> tuple[int, str]:
    """As tempfile's. The path works for this user's other processes too, for as long as this one lives."""
    descriptors = Path(f"/proc/{os.getpid()}/fd")
    if not descriptors.is_dir():  # macOS, where the file lies in the connection's private folder
        return tempfile.mkstemp()
    _held.append(tempfile.TemporaryFile())  # noqa: SIM115 (it must stay open)
    return os.dup(_held[-1].fileno()), f"{descriptors}/{_held[-1].fileno()}"


def holding(text: str) -> str:
    descriptor, path = mkstemp()
    with os.fdopen(descriptor, "w", encoding="utf-8") as stream:
        stream.write(text)
    return path
