"""A host's part in an upgrade of Kubernetes: etcd's snapshot, `kubeadm upgrade`, and the restart of kubelet."""

import os
import re
import shutil
import tempfile
import time
from typing import List, Optional

from . import etcd, kubeadm, static_pods, store
from .facts.upgrade import PAUSE_FLAG
from .machine import HostError, Machine

# kubeadm waits 5 minutes for each static pod before it rolls them back, and must not be killed meanwhile.
_STATIC_PODS_SECONDS = 1800
_KUBEADMS_FLAGS = "/var/lib/kubelet/kubeadm-flags.env"


def snapshot(machine: Machine, version: str) -> str:
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    path = "{}/backups/etcd-{}-v{}.db".format(store.DIRECTORY, stamp, version)
    etcd.save_snapshot(machine, path)
    return path


def _require_control_plane(machine: Machine, timeout: int) -> None:
    """The next control plane may be touched only once this one counts for the quorum again."""
    problem = static_pods.await_all(machine, timeout)
    if problem:
        raise HostError("After {} s, {}.\nSee its log in /var/log/pods, and run again.".format(timeout, problem))


def run_kubeadm(machine: Machine, command: List[str], kubelet: str, patches: Optional[str], timeout: int) -> None:
    """`kubelet` has the settings that its config keeps, as JSON, and `patches` is the operator's own folder."""
    with kubeadm.alone(machine), tempfile.TemporaryDirectory(dir=machine.root + "/run", prefix="gpufleet-") as scratch:
        folder = os.path.join(scratch, "patches")
        if patches:
            shutil.copytree(machine.root + patches, folder)
        # kubeadm goes by the order of the names, and nothing is before !. So the operator's patches win.
        store.write_atomically(folder + "/kubeletconfiguration!+merge.json", kubelet.encode(), 0o600)
        result = machine.run([*command, "--patches", folder], timeout + _STATIC_PODS_SECONDS)
    if result.rc:
        raise HostError("kubeadm upgrade failed. Mend the cause and run again.\n" + result.tail(15))
    _require_control_plane(machine, timeout)


def _drop_pause_flag(machine: Machine) -> None:
    """Only kubeadm 1.35 does this itself, and a worker may pass that release over."""
    before = machine.read(_KUBEADMS_FLAGS)
    after = re.sub(PAUSE_FLAG + r"""=[^\s"']* ?""", "", before)
    if after != before:
        store.back_up(machine, _KUBEADMS_FLAGS)
        store.write_atomically(machine.root + _KUBEADMS_FLAGS, after.encode(), 0o644)


def restart_kubelet(machine: Machine, version: str, timeout: int) -> None:
    if int(version.split(".")[1]) >= 35:
        _drop_pause_flag(machine)
    machine.must(["systemctl", "daemon-reload"], timeout)
    machine.must(["systemctl", "restart", "kubelet.service"], timeout)
    _require_control_plane(machine, timeout)
