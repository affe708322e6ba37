"""Asks apt what it offers, and has it fetch, install and remove."""

import os
import re
import shutil
import time
from typing import Dict, List

from .. import store
from ..facts.packages import installed
from ..machine import Facts, HostError, Machine
from . import files

_LIST = "/etc/apt/sources.list"
_UNATTENDED = ["-y", "-q", "-oDPkg::Lock::Timeout=300", "-oDpkg::Options::=--force-confdef"]
_UNATTENDED += ["-oDpkg::Options::=--force-confold"]
_INSTALLING = ["--allow-downgrades", "--no-install-recommends"]
_TRIAL = ["-s", "--ignore-hold", *_INSTALLING]
_HOUR = 3600


def _without(machine: Machine, path: str, lines: List[int]) -> bytes:
    with open(machine.root + path, "rb") as stream:
        old = stream.read().split(b"\n")
    off = [number in lines and not line.startswith(b"#") for number, line in enumerate(old, 1)]
    return b"\n".join(b"# " + line if comment else line for comment, line in zip(off, old))


def offers(machine: Machine, scratch: str, query: Facts) -> Facts:
    """Answer as apt would once the plan's sources are added and mended. Nothing outside `scratch` is written."""
    config = ["-c", _scratch_config(machine, scratch, query)]
    update = machine.run(["apt-get", *config, "-qq", "update"], timeout=300)
    policy = machine.run(["apt-cache", *config, "policy", *query["names"]], timeout=120)
    versions: Dict[str, List[str]] = {}
    fetchable: Dict[str, List[str]] = {}
    for name, section in re.findall(r"^(\S+):\n((?: .*\n?)*)", policy.out, re.M):
        if "Candidate: (none)" not in section:
            table = re.findall(
                r"^ (?:\*\*\*|   ) (?:\d+:)?(\S+) -?\d+.*\n?((?: {5,}-?\d+ \S*[:/].*\n?)*)", section, re.M
            )
            versions[name] = [version for version, __ in table]
            fetchable[name] = [version for version, sources in table if re.search(r"\d \w[\w+]*:", sources)]

    def trial(verb: str, names: List[str]) -> str:
        return machine.run(["apt-get", *config, *_TRIAL, verb, *names], timeout=120).out if names else ""

    def removed_by(verb: str, names: List[str]) -> List[str]:
        return sorted(set(re.findall(r"^(?:Purg|Remv) ([^\s:]+)", trial(verb, names), re.M)) - set(query["remove"]))

    return {
        "versions": versions,
        "fetchable": fetchable,
        "brings_kernel": [name for name in query["optional"] if "Inst linux-image-" in trial("install", [name])],
        "dependents": removed_by("purge", query["remove"]),
        "displaced": removed_by("install", query["install"]),
        "failed": bool(update.rc or policy.rc),
        "complaint": " ".join((policy.err if policy.rc and not update.rc else update.tail(3)).split()),
    }


def stage(machine: Machine, scratch: str, query: Facts) -> List[str]:
    """Fetch into apt's cache, and name the files. The pins stay in `scratch`, or an unattended upgrade would act."""
    pins = scratch + "/preferences"
    os.makedirs(pins)
    for path in machine.glob("/etc/apt/preferences.d/*"):
        if os.path.isfile(machine.root + path):
            shutil.copy2(machine.root + path, pins)
    for path, text in query["pins"].items():
        store.write_atomically(os.path.join(pins, os.path.basename(path)), text.encode(), 0o644)
    apt = ["apt-get", "-c", _scratch_config(machine, scratch, query), "-oDir::Etc::preferencesparts=" + pins]
    machine.must([*apt, "-qq", "update"], 600)
    options = ["--download-only", "--ignore-hold", "--allow-change-held-packages", *_UNATTENDED, *_INSTALLING]
    machine.must([*apt, *options, "install", *query["install"]], _HOUR)
    coming = machine.must([*apt, *_TRIAL, "--allow-change-held-packages", "install", *query["install"]], 600).out
    cache = machine.must(["apt-config", "shell", "folder", "Dir::Cache::archives/d"]).out.split("'")[1]
    found = re.findall(r"^Inst ([^\s:]+)\S* (?:\[\S+\] )?\((\S+) .*?\[(\w+)\]\)", coming, re.M)
    return [cache + "{}_{}_{}.deb".format(*each).replace(":", "%3a") for each in found]


def _scratch_config(machine: Machine, scratch: str, query: Facts) -> str:
    lists, parts = scratch + "/lists", scratch + "/sources"
    os.makedirs(lists + "/partial")
    os.makedirs(parts)
    for folder in (scratch, lists):
        os.chmod(folder, 0o755)  # apt downloads as its own user
    for pattern, folder in (("/var/lib/apt/lists/*_*", lists), (_LIST + ".d/*.*", parts), (_LIST, scratch)):
        for path in machine.glob(pattern):
            if os.path.isfile(machine.root + path):
                shutil.copy2(machine.root + path, folder)
    for path, lines in query["disable"].items():
        copy = os.path.join(scratch if path == _LIST else parts, os.path.basename(path))
        store.write_atomically(copy, _without(machine, path, lines), 0o644)
    files.write_scratch(scratch, parts, query["repositories"])
    settings = {
        "Dir::State::lists": lists,
        "Dir::Etc::sourcelist": scratch + "/sources.list",
        "Dir::Etc::sourceparts": parts,
        "Dir::Log": parts,
        "Dir::Cache::pkgcache": scratch + "/pkgcache.bin",  # or each command parses the lists anew
        "Dir::Cache::srcpkgcache": "",
        "Acquire::Languages": "none",
    }
    # A config file is read after apt.conf.d, so it can clear the hooks that write stamps, logs and caches.
    text = "".join('{} "{}";\n'.format(*setting) for setting in settings.items())
    text += "".join("#clear APT::Update::{};\n".format(h) for h in ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success"))
    store.write_atomically(scratch + "/apt.conf", text.encode(), 0o644)
    return scratch + "/apt.conf"


def apply(machine: Machine, work: Facts) -> None:
    # Without NEEDRESTART_SUSPEND, Ubuntu restarts other people's services afterwards.
    machine.environment.update(DEBIAN_FRONTEND="noninteractive", NEEDRESTART_SUSPEND="1")
    _disable(machine, work["disable"])
    if work["install"]:
        with files.listed(machine, work["repositories"]):
            _update(machine)
    if work["still_wanted"]:
        machine.must(["apt-mark", "manual", *work["still_wanted"]])
    moves_held = work["hold"] or work["hold_version"] or work["remove"] or work.get("replaces")
    moving = ["--allow-change-held-packages"] if moves_held else []
    if work["remove"]:
        machine.must(["apt-get", *_UNATTENDED, *moving, "purge", *work["remove"]], _HOUR)
    if work["install"]:
        # Only a package that the plan gives a version can be moved down, and the plan does so only when it must.
        options = [*_UNATTENDED, *moving, *_INSTALLING]
        options += ["--ignore-hold"] if work["hold_version"] else []  # a driver's dependencies are held too
        machine.must(["apt-get", *options, "install", *work["install"]], _HOUR)
    hold = list(work["hold"])
    if work["hold_version"]:  # a driver is a dozen packages, which only their version marks as one
        now = installed(machine, ["debian"])
        hold += [name for name in now if now[name]["version"].startswith(work["hold_version"])]
    if hold:
        machine.must(["apt-mark", "hold", *hold])


def _disable(machine: Machine, disable: Facts) -> None:
    for path, lines in disable.items():
        mended = _without(machine, path, lines)
        if mended != _without(machine, path, []):
            store.back_up(machine, path)
            store.write_atomically(machine.root + machine.resolve(path), mended, 0o644)


def _update(machine: Machine) -> None:
    deadline = time.monotonic() + 300
    while True:
        result = machine.run(["apt-get", "-q", "update"], timeout=600)
        if not result.rc:
            return
        if "Could not get lock" not in result.err or time.monotonic() > deadline:
            raise HostError("apt-get update failed:\n" + result.tail())
        time.sleep(5)
