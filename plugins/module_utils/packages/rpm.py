"""Asks dnf or yum what it offers, and has it install and remove."""

import os
import re
from typing import Dict, List

from ..machine import Facts, HostError, Machine
from . import files

_HOUR = 3600


class UnresolvedError(HostError):
    """The packages are on offer, but do not fit those that are installed."""


def _command(work: Facts) -> List[str]:
    """Our repositories are listed as disabled, which keeps an update of the system from moving their packages."""
    enable = ["--enablerepo=" + name for repository in work["repositories"] for name in repository["ids"]]
    return [work["manager"], "-y", *enable, *("--disablerepo=" + name for name in work["disable"])]


def _scratch_repositories(machine: Machine, scratch: str, query: Facts) -> str:
    """Return a folder with the host's repositories and the plan's."""
    ours = [repository["file"] for repository in query["repositories"]]
    folder = scratch + "/repos"
    os.makedirs(folder)
    for path in machine.glob("/etc/yum.repos.d/*.repo"):
        if path not in ours:
            os.symlink(machine.root + path, os.path.join(folder, os.path.basename(path)))
    files.write_scratch(scratch, folder, query["repositories"])
    return folder


def offers(machine: Machine, scratch: str, query: Facts) -> Facts:
    """Answer as with the plan's repositories added. Nothing outside `scratch` is written."""
    folder = _scratch_repositories(machine, scratch, query)
    log = "logdir=" + scratch if query["manager"] == "dnf" else "logfile=" + scratch + "/log"
    settings = ["reposdir=" + folder, "cachedir=" + scratch + "/cache", "persistdir=" + scratch + "/state", log]
    options = ["--setopt=" + setting for setting in settings] + ["--disableexcludes=all", "--showduplicates"]
    # rpm is always there, so that a list with none of the other names is no error.
    listing = machine.run([*_command(query), *options, "-q", "list", "rpm", *query["names"]], timeout=900)
    versions: Dict[str, List[str]] = {}
    fetchable: Dict[str, List[str]] = {}
    rows = re.findall(r"^(\S+)\.(?:x86_64|aarch64|noarch)\s+(?:\d+:)?(\d\S*)\s+(\S+)", listing.out, re.M)
    for name, version, origin in rows:
        versions.setdefault(name, []).append(version)
        if not origin.startswith("@") and origin != "installed":
            fetchable.setdefault(name, []).append(version)
    erased = machine.run(["rpm", "--erase", "--test", *query["remove"]]).err if query["remove"] else ""
    return {
        "versions": versions,
        "fetchable": fetchable,
        "brings_kernel": [],
        "displaced": [],  # on a conflict, dnf and yum stop
        "dependents": sorted(set(re.findall(r"is needed by \(installed\) (\S+)", erased))),
        "failed": bool(listing.rc) and "No matching Packages" not in listing.err,
        "complaint": " ".join(listing.err.split())[-500:],
    }


def _install(work: Facts, *options: str) -> List[str]:
    strict = "install_weak_deps=0" if work["manager"] == "dnf" else "skip_missing_names_on_install=0"
    names = [package.replace("=", "-") for package in work["install"]]
    return [*_command(work), "--setopt=" + strict, *options, "install", *names]


def stage(machine: Machine, scratch: str, query: Facts) -> None:
    """Fetch into dnf's cache. Without keepcache, the next install of anything else would empty it."""
    settings = ["--setopt=reposdir=" + _scratch_repositories(machine, scratch, query), "--setopt=keepcache=1"]
    # The old driver's packages are erased before the install, so here they must not be in the way.
    erasing = ["--allowerasing"] if query["manager"] == "dnf" else []
    result = machine.run(_install(query, "--downloadonly", "--disableexcludes=all", *settings, *erasing), _HOUR)
    if result.rc:
        kind = UnresolvedError if "--skip-broken" in result.out + result.err else HostError  # which both then suggest
        raise kind("{} failed:\n{}".format(query["manager"], result.tail(15)))


def apply(machine: Machine, work: Facts) -> None:
    if work["remove"]:
        machine.must(["rpm", "--erase", *work["remove"]], _HOUR)  # dnf would take their dependencies too
    if work["install"]:
        # Upstream's own instructions hold Kubernetes with an exclude line in its repository.
        held = ["--disableexcludes=" + name for name in work["adopted"]]
        with files.listed(machine, work["repositories"]):
            machine.must(_install(work, *held), _HOUR)
