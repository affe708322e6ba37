"""Renews a run's Lease from a process of its own, since no code of ours runs on the controller during a long task."""

import gc
import getpass
import importlib
import os
import socket
import time
from collections.abc import Callable
from pathlib import Path

from ..kube import leases
from ..model.values import Data, digest
from . import api, objects
from .credentials import Credential

_BEAT_SECONDS = 5


def run_id() -> str:
    """Name this run. Call it from an action, whose parent is ansible-playbook itself."""
    boot = Path("/proc/sys/kernel/random/boot_id")
    return digest([socket.gethostname(), boot.read_text() if boot.exists() else "", os.getppid()])


def holder() -> str:
    return f"{getpass.getuser()}@{socket.gethostname()} (pid {os.getppid()})"


def _in_a_child(work: Callable[[], object], wait: bool = True) -> None:
    """Whatever goes wrong there shows as a Lease that expires."""
    child = os.fork()
    if not child:
        try:
            work()
        finally:
            os._exit(0)
    if wait:
        os.waitpid(child, 0)


def start(credential: Credential, run: str) -> None:
    """Call it before this process has connected: kubernetes.core would hand that connection on, without its files."""
    controller = os.getppid()
    _in_a_child(lambda: _in_a_child(lambda: _beat(credential, leases.of_run(run), controller), wait=False))


def _ends_within(pid: int, seconds: float) -> bool:
    for __ in range(int(seconds * 4)):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True
        time.sleep(0.25)
    return False


def _beat(credential: Credential, path: str, controller: int) -> None:
    os.setsid()  # so that it outlives a Ctrl-C, and can give the Lease up
    gc.freeze()  # or an inherited file object could close a descriptor that has since been reused
    for number in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), number)
    os.closerange(3, 65536)
    importlib.import_module("kubernetes")  # once, for all the children

    def send(method: str, body: Data | None) -> None:
        with api.connect(credential) as client:
            client.call(method, path, body, "application/merge-patch+json")

    # Each call has a process of its own, so that one which fails or hangs on to a connection leaves nothing behind.
    while not _ends_within(controller, _BEAT_SECONDS):
        _in_a_child(lambda: send("PATCH", {"spec": {"renewTime": objects.now()}}))
    _in_a_child(lambda: send("DELETE", None))
