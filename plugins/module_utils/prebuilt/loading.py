"""Puts a tarball's modules and source into the host's own DKMS, and takes them out again."""

import contextlib
import os
import shutil
from typing import List

from ..machine import Facts, HostError, Machine
from . import source

_SECONDS = 1800
_ALREADY_ADDED = 3  # with which ldtarball ends after it has loaded a further kernel's modules


def load(machine: Machine, version: str, tarballs: List[Facts]) -> None:
    """The first tarball is the running kernel's. If its module does not load, nothing of it is left."""
    machine.environment["TMPDIR"] = machine.root + source.CACHE
    try:
        _forget(machine, version)
        for tarball in tarballs:
            if machine.digest(tarball["dest"]) != tarball["sha256"]:
                raise HostError("{} has changed since it was built.".format(tarball["dest"]))
            result = machine.run(["dkms", "ldtarball", "--force", machine.root + tarball["dest"]], _SECONDS)
            if result.rc not in (0, _ALREADY_ADDED):
                raise HostError("dkms ldtarball failed:\n" + result.tail())
        machine.must(["dkms", "install", "nvidia/" + version, "-k", tarballs[0]["kernel"]], _SECONDS)
        found = machine.run(["modinfo", "-F", "version", "nvidia"]).out.strip()
        if found != version:
            raise HostError("After dkms install, the kernel finds {}.".format(found or "no module"))
        machine.must(["modprobe", "nvidia"], _SECONDS)
    except HostError:
        _forget(machine, version)
        raise
    finally:
        _delete(machine, source.spent(machine))


def sweep(machine: Machine, keep: str) -> bool:
    """Remove what nvidia-uninstall leaves of every version but one. Say whether there was any."""
    versions, files = [each for each in source.ours(machine) if each != keep], source.spent(machine)
    for version in versions:
        _forget(machine, version)
    _delete(machine, files)
    return bool(versions or files)


def _forget(machine: Machine, version: str) -> None:
    """DKMS goes first, since dkms status fails for good once it has a module whose source is gone."""
    if machine.exists("/var/lib/dkms/nvidia/{}/source".format(version)):
        machine.must(["dkms", "remove", "nvidia/" + version, "--all"], _SECONDS)
    _delete(machine, ["/var/lib/dkms/nvidia/" + version, "/usr/src/nvidia-" + version])


def _delete(machine: Machine, paths: List[str]) -> None:
    for path in (machine.root + each for each in paths):
        with contextlib.suppress(FileNotFoundError):
            if os.path.isdir(path):
                shutil.rmtree(path)
            else:
                os.unlink(path)
