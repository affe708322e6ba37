"""A large file on its way from the host that has it to the others, by way of the controller's disk.

It lies in the folder that Ansible makes for a run and deletes at its end, so no run trusts an earlier one's.
"""

import contextlib
import fcntl
import json
from collections.abc import Iterator
from pathlib import Path

from ansible import constants

from ...model.values import digest


class Parcel:
    """One file of the run. Its note has its `sha256` and the `host` that it came from, or why there is no file."""

    def __init__(self, *identity: object) -> None:
        self.path = Path(constants.DEFAULT_LOCAL_TMP, f"gpufleet-{digest(identity)}")
        self._note = self.path.with_suffix(".json")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        with self.path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def note(self) -> dict[str, str]:
        return dict(json.loads(self._note.read_text())) if self._note.exists() else {}

    def write_note(self, **note: str) -> None:
        self._note.write_text(json.dumps(note))
