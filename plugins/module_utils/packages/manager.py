"""One way to probe for and change packages, whatever the system.

Ansible's own apt and dnf modules need Python bindings that exist only for the system's interpreter, which on EL 7,
EL 8 and Ubuntu 18.04 is one that a current ansible-core can't use. So the package managers' programs are run.
"""

import contextlib
import tempfile
from typing import Iterator, List

from .. import downloads, store
from ..machine import Facts, HostError, Machine
from . import apt, files, rpm

_UNIT_SECONDS = 300


def _with_keys(repositories: List[Facts]) -> List[Facts]:
    return [dict(each, **_key(each)) if each["key_url"] else each for each in repositories]


def _key(repository: Facts) -> Facts:
    renewed = downloads.key(repository["renewed_key_url"]) if "renewed_key_url" in repository else {}
    return renewed if "BEGIN PGP" in renewed.get("key_text", "") else downloads.key(repository["key_url"])


def offers(machine: Machine, query: Facts) -> Facts:
    # A repository whose key can't be fetched is reported with the downloads.
    query = dict(query, repositories=[each for each in _with_keys(query["repositories"]) if "error" not in each])
    with tempfile.TemporaryDirectory(prefix="gpufleet-") as scratch:
        return (apt.offers if query["manager"] == "apt" else rpm.offers)(machine, scratch, query)


def _with_every_key(work: Facts) -> Facts:
    keyed = _with_keys(work["repositories"])
    work = dict(work, repositories=[each for each in keyed if not ("error" in each and each.get("only_renews"))])
    for repository in work["repositories"]:
        if "error" in repository:
            raise HostError("The key {key_url} can't be fetched: {error}".format(**repository))
    return work


def stage(machine: Machine, query: Facts) -> List[str]:
    """Fetch the packages into the package manager's cache. Return the files, which only apt names."""
    with tempfile.TemporaryDirectory(prefix="gpufleet-") as scratch:
        if query["manager"] == "apt":
            return apt.stage(machine, scratch, _with_every_key(query))
        rpm.stage(machine, scratch, _with_every_key(query))
        return []


@contextlib.contextmanager
def _replacing_runtime(machine: Machine, unit: str, config: str) -> Iterator[None]:
    """A container that kubelet starts while its runtime restarts can hang for good, and its pod with it."""
    machine.must(["systemctl", "stop", "kubelet.service"], _UNIT_SECONDS)
    try:
        with files.unchanged(machine, [config]):
            yield
        machine.must(["systemctl", "daemon-reload"], _UNIT_SECONDS)
        machine.must(["systemctl", "restart", unit], _UNIT_SECONDS)
    finally:
        machine.must(["systemctl", "start", "kubelet.service"], _UNIT_SECONDS)


def apply(machine: Machine, work: Facts) -> None:
    work = _with_every_key(work)
    if work["new"]:
        store.record_packages(machine, work["new"])
    runtime = _replacing_runtime(machine, **work["runtime"]) if "runtime" in work else contextlib.ExitStack()
    with files.kept(machine, work["keep_files"]), runtime:
        (apt.apply if work["manager"] == "apt" else rpm.apply)(machine, work)
