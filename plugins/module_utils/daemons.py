"""Asks a running container runtime what it has loaded, which is the only proof that a config took effect."""

import http.client
import json
import os
import re
import socket
from typing import Optional

from . import cri
from .machine import Facts, Machine

SOCKETS = {
    "containerd": cri.CONTAINERD_SOCKET,
    "docker": "/run/docker.sock",
    "cri-o": "/run/crio/crio.sock",
    "cri-dockerd": "/run/cri-dockerd.sock",
    "k3s": "/run/k3s/containerd/containerd.sock",
    "k0s": "/run/k0s/containerd.sock",
}


def listens(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(2)
        return os.path.exists(path) and probe.connect_ex(path) == 0


def _get(path: str, resource: str) -> str:
    connection = http.client.HTTPConnection("localhost")
    connection.sock = socket.socket(socket.AF_UNIX)
    try:
        connection.sock.settimeout(20)
        connection.sock.connect(path)
        connection.request("GET", resource)
        response = connection.getresponse()
        return response.read().decode("utf-8", "replace") if response.status == 200 else ""
    except (OSError, http.client.HTTPException):
        return ""
    finally:
        connection.close()


def _docker(path: str) -> Optional[Facts]:
    info = json.loads(_get(path, "/info") or "null")
    return info and {
        "default": info["DefaultRuntime"],
        "names": sorted(info["Runtimes"]),
        "programs": {name: each.get("path", "") for name, each in info["Runtimes"].items()},
        "cgroup_driver": info["CgroupDriver"],
        "running": info["ContainersRunning"],
    }


def _crio(path: str) -> Optional[Facts]:
    config = _get(path, "/config")
    values = dict(re.findall(r'^\s*(default_runtime|cgroup_manager) = "(.*)"', config, re.M))
    if not values:
        return None
    tables = re.findall(r'^\s*\[crio\.runtime\.runtimes\."?([\w-]+)"?\]((?:\n(?!\s*\[).*)*)', config, re.M)
    return {
        "default": values["default_runtime"],
        "names": [name for name, __ in tables],
        "programs": {name: "".join(re.findall(r'^\s*runtime_path = "(.*)"', body, re.M)) for name, body in tables},
        "cgroup_driver": values["cgroup_manager"],
    }


def loaded(machine: Machine, runtime: str) -> Optional[Facts]:
    """Return None if the runtime does not answer."""
    ask = {"containerd": cri.loaded_runtimes, "docker": _docker, "cri-o": _crio}[runtime]
    return ask(machine.root + SOCKETS[runtime])


def cri_plugin_failed(machine: Machine) -> bool:
    """containerd runs on without it, and within a minute the node is not Ready."""
    return bool(re.search(r"^.*\bcri\b.*\serror\s*$", machine.run(["ctr", "plugins", "list"]).out, re.M))


def shortfall(found: Optional[Facts], expected: Facts) -> str:
    """Say how what a daemon has loaded falls short of what is expected; nothing if it doesn't."""
    if "systemd_cgroup" in expected:
        return cri.shortfall(found, expected)
    if found is None:
        return "it does not answer"
    missing = [name for name in expected["names"] if name not in found["names"]]
    if missing:
        return "it has not loaded the runtime " + missing[0]
    if expected["default"] and found["default"] != expected["default"]:
        return "its default runtime is {}, not {}".format(found["default"], expected["default"])
    return ""
