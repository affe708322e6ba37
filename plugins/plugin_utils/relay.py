"""Passes a large file from the host that has it to the others, by way of the controller's disk.

The files lie in the folder that Ansible makes for a run and deletes at its end, so no run trusts an earlier one's.
"""

import contextlib
import fcntl
import json
from collections.abc import Iterator
from pathlib import Path

from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ..module_utils.machine import Machine
from .action import FleetAction
from .errors import FleetError
from .values import Data, digest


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

    def note(self) -> Data:
        return dict(json.loads(self._note.read_text())) if self._note.exists() else {}

    def write_note(self, **note: str) -> None:
        self._note.write_text(json.dumps(note))


class RelayAction(FleetAction):
    def collect(self, parcel: Parcel, offered: Data) -> None:
        """Fetch what this host offers."""
        try:
            with _transferring():
                self._connection.fetch_file(offered["path"], str(parcel.path))
                if Machine().digest(str(parcel.path)) != offered["sha256"]:
                    raise FleetError("It reached the controller with another checksum.")
                parcel.write_note(host=self.subject, sha256=offered["sha256"])
        except FleetError:
            parcel.path.unlink(missing_ok=True)
            raise
        finally:
            self.module("internal_transfer", step="withdraw")

    def deliver(self, parcel: Parcel, dest: str) -> bool:
        """Give this host the file, and say whether it lacked it."""
        wanted = {"dest": dest, "sha256": parcel.note()["sha256"]}
        if self.module("internal_transfer", step="look", **wanted)["there"]:
            return False
        with _transferring():
            shell = self._connection._shell
            landing = shell.join_path(shell.tmpdir or self._make_tmp_path(), parcel.path.name)
            self._transfer_file(str(parcel.path), landing)
        self.module("internal_transfer", step="receive", source=landing, **wanted)
        return True


@contextlib.contextmanager
def _transferring() -> Iterator[None]:
    """A transfer that fails has a way round it. A host that is lost has not."""
    try:
        yield
    except AnsibleConnectionFailure:
        raise
    except (AnsibleError, OSError) as error:
        raise FleetError(f"The transfer failed: {str(error).strip()[-500:]}") from None
