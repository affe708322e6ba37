"""The container runtimes, and their config files."""

import os
import re
from typing import List, Tuple

from .. import daemons
from ..machine import Facts, Machine
from . import toolkits

_MAX_FILES = 100
_CRIO_FOLDER = "/etc/crio/crio.conf.d"


def runtimes(machine: Machine) -> Facts:
    containerd, __ = _daemon(machine, "containerd", "containerd", "containerd", "/etc/containerd/config.toml")
    docker, command = _daemon(machine, "docker", "dockerd", "docker", "/etc/docker/daemon.json")
    crio, __ = _daemon(machine, "cri-o", "crio", "crio", "/etc/crio/crio.conf")
    # Without a running daemon its socket is not touched, since that would start Docker.
    asked = [name for name in daemons.SOCKETS if name != "docker" or docker["active"]]
    return {
        "containerd": containerd,
        "docker": dict(docker, flags=[re.sub("//[^/]*@", "//", word) for word in command[1:]]),
        "cri-o": crio,
        "sockets": [name for name in asked if daemons.listens(machine.root + daemons.SOCKETS[name])],
        "debian_cni_plugins": bool(machine.glob("/usr/lib/cni/*")),
        "flannel": machine.exists("/etc/cni/net.d/10-flannel.conflist"),
        "pod_subnets": re.findall(
            r"^FLANNEL_(?:IPV6_)?SUBNET=([0-9a-f.:]+/\d+)$", machine.read("/run/flannel/subnet.env"), re.M
        ),
        "cni_configured": bool(machine.glob("/etc/cni/net.d/*.conf*") + machine.glob("/etc/cni/net.d/*.json")),
    }


def _daemon(machine: Machine, name: str, program: str, service: str, config: str) -> Tuple[Facts, List[str]]:
    if not machine.which(program) and machine.exists(daemons.SOCKETS[name]):  # a binary install is often on no PATH
        started = re.search(r"path=(\S+/{}) ".format(program), machine.unit(service + ".service").get("ExecStart", ""))
        program = started.group(1) if started else program
    version = re.search(r"\sv?(\d+\.\d+\.\d+)", machine.run([program, "--version"]).out)
    unit = machine.unit(service + ".service") if version else {}
    process = "/proc/{}/".format(unit.get("MainPID", "0"))
    # The running daemon's command line has the unit's variables filled in.
    command = machine.read(process + "cmdline").rstrip("\0").split("\0")
    if not command[0]:
        command = unit.get("ExecStart", "").partition("argv[]=")[2].partition(" ;")[0].split()
    named = re.search(r"\s(?:--?config(?:-file)?|-c)[= ](\S+)", " ".join(command))
    active = unit.get("ActiveState") == "active"
    facts = {
        "version": version.group(1) if version else "",
        "program": program,
        "unit": unit.get("LoadState", "not-found"),
        "active": active,
        "enabled": unit.get("UnitFileState") != "disabled",
        # systemd restarts these units with it.
        "takes_along": " ".join(unit.get(key, "") for key in ("RequiredBy", "BoundBy", "ConsistsOf")).split(),
        "config": named.group(1) if named else config,
        "loaded": daemons.loaded(machine, name) if active else None,
        "proxied": bool(re.search("(^|\0)https_proxy=[^\0]", machine.read(process + "environ"), re.I)),
        "memlock_unlimited": bool(re.search(r"^Max locked memory +unlimited", machine.read(process + "limits"), re.M)),
    }
    return facts, command


def config_files(machine: Machine, facts: Facts) -> Facts:
    """Read the files that the controller merges into, by their owner."""
    crio = [facts["cri-o"]["config"]]
    for folder, __, names in os.walk(machine.root + _CRIO_FOLDER):
        crio += [os.path.join(folder, name)[len(machine.root) :] for name in names]
    paths = {"docker": [facts["docker"]["config"]], "cri-o": crio[:_MAX_FILES], "toolkit": [toolkits.CONFIG]}
    files = {owner: {path: machine.user_file(path) for path in owned} for owner, owned in paths.items()}
    return dict(files, containerd=containerd_files(machine, facts["containerd"]["config"]))


def containerd_files(machine: Machine, path: str) -> Facts:
    """Read containerd's config and every file that it may import.

    The host may have no TOML parser, so this can read too many. The controller decides which are imported.
    """
    files: Facts = {}
    pending = [path]
    while pending and len(files) < _MAX_FILES:
        current = pending.pop()
        if current in files:
            continue
        files[current] = machine.user_file(current)
        text = files[current].get("text", "")
        for array in re.findall(r"""^\s*["']?imports["']?\s*=\s*\[((?:#.*|"[^"]*"|'[^']*'|[^]#"'])*)""", text, re.M):
            for pattern in re.findall(r"""["']([^"'\n]+)["']""", array):
                matches = machine.glob(os.path.normpath(os.path.join(os.path.dirname(current), pattern)))
                pending.extend(match for match in matches if os.path.isfile(machine.root + match))
    return files
