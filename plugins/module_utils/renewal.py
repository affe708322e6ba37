"""Renews a control plane's certificates with kubeadm, and restarts its static pods on them."""

from typing import List

from . import etcd, static_pods, store
from .facts import control_plane
from .machine import HostError, Machine


def renew(machine: Machine, command: List[str], timeout: int) -> None:
    """kubeadm writes new keys too, and in place."""
    pairs = [name + end for name in control_plane.SIGNED for end in (".crt", ".key")]
    for path in filter(machine.exists, [*pairs, *control_plane.KUBECONFIGS]):
        store.back_up(machine, path)
    machine.must(command, timeout)


def restart(machine: Machine, timeout: int) -> None:
    for name in control_plane.COMPONENTS:
        has_it = static_pods.is_defined(machine, name)
        if has_it and name == "etcd" and etcd.has_none_to_spare(machine):
            continue  # it reads its certificates for each new connection
        problem = static_pods.restart(machine, name, timeout) if has_it else ""
        if problem:
            raise HostError(
                "{} is not back after {} s: {}.\nSee its log in /var/log/pods, and run again. The old certificates are "
                "in {}/backups.".format(name, timeout, problem, store.DIRECTORY)
            )
