"""Restarts a control plane's static pods, and waits until they work."""

import contextlib
import os
import signal
import time
from typing import Callable

from . import etcd
from .facts import control_plane
from .facts.kubelet import ADMIN_CONF
from .machine import Machine

_GRACE_SECONDS = 30  # an API server waits for its clients' watches, which never end
_SETTLE_SECONDS = 5


def is_defined(machine: Machine, name: str) -> bool:
    return machine.exists(control_plane.MANIFEST.format(name))


def _await(problem: Callable[[], str], seconds: float) -> str:
    deadline = time.monotonic() + seconds
    while True:
        found = problem()
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(1)


def _pid(machine: Machine, name: str) -> int:
    return int(control_plane.processes(machine).get(name, {}).get("pid", 0))


def _unready(machine: Machine) -> str:
    """Ask this host's own API server, whatever a balancer would choose, with the new admin.conf."""
    flags = control_plane.processes(machine).get("kube-apiserver", {}).get("flags")
    if not flags:
        return "it is not running"
    address = flags.get("advertise-address", "127.0.0.1")
    server = "https://{}:{}".format(
        "[{}]".format(address) if ":" in address else address, flags.get("secure-port", 6443)
    )
    result = machine.run(["kubectl", "--kubeconfig", ADMIN_CONF, "--server", server, "get", "--raw=/readyz"], 15)
    return result.tail(1)[-300:] or "it does not answer" if result.rc else ""


def restart(machine: Machine, name: str, timeout: int) -> str:
    """End its process, which kubelet starts again, and say what is wrong if it is not back in time.

    A manifest that was moved away instead would stay so after a crash.
    """
    old = _pid(machine, name)
    for kind in (signal.SIGTERM, signal.SIGKILL):
        if old and _pid(machine, name) == old:
            with contextlib.suppress(ProcessLookupError):
                os.kill(old, kind)
            _await(lambda: "it runs" * (_pid(machine, name) == old), _GRACE_SECONDS)

    def unsettled() -> str:
        pid = _pid(machine, name)
        if pid in (0, old):
            return "kubelet has not started it again"
        time.sleep(_SETTLE_SECONDS)
        return (
            "it keeps exiting" if _pid(machine, name) != pid else _unready(machine) if name == "kube-apiserver" else ""
        )

    return _await(unsettled, timeout)


def await_all(machine: Machine, timeout: int, may_lack_credentials: bool = False) -> str:
    """Say what is wrong if they don't all come to run steadily. A host that has none is not waited for.

    One that others built may lack kubeadm's credentials or kubectl. Where that is allowed, its processes must do.
    """
    names = [name for name in control_plane.COMPONENTS if is_defined(machine, name)]
    asks_etcd = "etcd" in names and (not may_lack_credentials or etcd.can_be_asked(machine))
    asks_api_server = not may_lack_credentials or (machine.which("kubectl") and machine.exists(ADMIN_CONF))

    def unsettled() -> str:
        before = {name: _pid(machine, name) for name in names}
        time.sleep(_SETTLE_SECONDS)
        unsteady = [name for name, pid in before.items() if not pid or pid != _pid(machine, name)]
        if unsteady:
            return "{} does not stay up".format(", ".join(unsteady))
        if asks_etcd and not etcd.is_healthy_here(machine):
            return "etcd is not healthy"
        problem = _unready(machine) if asks_api_server else ""
        return problem and "kube-apiserver is not ready: " + problem

    return _await(unsettled, timeout) if "kube-apiserver" in names else ""
