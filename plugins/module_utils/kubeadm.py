"""Runs `kubeadm init` or `kubeadm join` so that the token is in no process list, log or lasting file."""

import contextlib
import fcntl
import os
import tempfile
from typing import Dict, Iterator, List, Optional

from . import store
from .facts.kubelet import ADMIN_CONF, BOOTSTRAP_CONF, JOINING, has_joined
from .machine import HostError, Machine


def _kubeadm(machine: Machine, arguments: List[str], config: str, timeout: int) -> None:
    with tempfile.NamedTemporaryFile("w", dir=machine.root + "/run", prefix="gpufleet-", encoding="utf-8") as stream:
        stream.write(config)
        stream.flush()
        result = machine.run(["kubeadm", *arguments, "--config", stream.name], timeout=timeout)
    if result.rc:
        raise HostError(
            "kubeadm {} failed. Nothing was reset: mend the cause and run again.\n{}".format(
                " ".join(arguments), result.tail(15)
            )
        )


@contextlib.contextmanager
def alone(machine: Machine) -> Iterator[None]:
    """Wait for a kubeadm that an earlier run started and did not live to see finish."""
    with open(machine.root + "/run/gpufleet-kubeadm.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def init(machine: Machine, config: str, token: str, timeout: int) -> None:
    """Create the cluster. The record tells later runs that it is ours, and whether to finish creating it."""
    with alone(machine):
        if (store.cluster_record(machine) or {}).get("initialised"):
            return
        _kubeadm(machine, ["config", "images", "pull"], config, timeout)
        _kubeadm(machine, ["init", "phase", "certs", "ca"], config, timeout)
        store.record_cluster(machine, initialised=False)
        _kubeadm(machine, ["init", "--skip-token-print"], config, timeout)
        store.record_cluster(machine, initialised=True)
        # init always makes a token. Its id, the part before the dot, is no secret.
        deleted = machine.run(["kubeadm", "token", "delete", token.split(".")[0], "--kubeconfig", ADMIN_CONF])
    if deleted.rc:
        raise HostError("The cluster was created, but its first token could not be deleted: " + deleted.tail(2))


def join(machine: Machine, config: str, timeout: int, shared: Optional[Dict[str, str]] = None) -> None:
    """A further control plane is given the files that all of them share, by their paths."""
    with alone(machine):
        for path, text in (shared or {}).items():
            if not machine.exists(path):
                store.write_atomically(machine.root + path, text.encode(), 0o644 if path.endswith(".crt") else 0o600)
        try:
            if shared:
                store.write_record(machine.root + JOINING, {})
            if not has_joined(machine):
                _kubeadm(machine, ["join"], config, timeout)
                store.write_record(machine.root + store.JOIN_RECORD, {})
            elif shared:
                _kubeadm(machine, ["join", "phase", "control-plane-join", "all"], config, timeout)
            if shared:
                os.unlink(machine.root + JOINING)
        finally:
            if machine.exists(BOOTSTRAP_CONF):  # it holds the token, and a killed kubeadm leaves it behind
                os.unlink(machine.root + BOOTSTRAP_CONF)
