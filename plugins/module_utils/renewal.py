"""Renews a control plane's certificates with kubeadm, and restarts its static pods on them."""

import contextlib
import os
import signal
import time
from typing import Callable, List

from . import etcd, store
from .facts import control_plane
from .facts.kubelet import ADMIN_CONF
from .machine import HostError, Machine

_GRACE_SECONDS = 30  # an API server waits for its clients' watches, which never end
_SETTLE_SECONDS = 5


def renew(machine: Machine, command: List[str], timeout: int) -> None:
    """kubeadm writes new keys too, and in place."""
    pairs = [name + end for name in control_plane.SIGNED for end in (".crt", ".key")]
    for path in filter(machine.exists, [*pairs, *control_plane.KUBECONFIGS]):
        store.back_up(machine, path)
    machine.must(command, timeout)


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


def _restart(machine: Machine, name: str, timeout: int) -> str:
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


def restart(machine: Machine, timeout: int) -> None:
    """Each process is ended, and kubelet starts it again. A manifest moved away would stay so after a crash."""
    for name in control_plane.COMPONENTS:
        has_it = machine.exists("/etc/kubernetes/manifests/{}.yaml".format(name))
        if has_it and name == "etcd" and etcd.has_none_to_spare(machine):
            continue  # it reads its certificates for each new connection
        problem = _restart(machine, name, timeout) if has_it else ""
        if problem:
            raise HostError(
                "{} is not back after {} s: {}.\nSee its log in /var/log/pods, and run again. The old certificates are "
                "in {}/backups.".format(name, timeout, problem, store.DIRECTORY)
            )
