"""mps-control-daemon. Its control socket tells whoever connects how many MiB of each card a client may use."""

import json
import os
import signal
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from lab.standins import nvml
from lab.standins.cluster import kubelet, nvidia_config, process
from lab.standins.cluster.nvidia_config import MPS, Sharing

FLAGS: process.Defaults = {"config-file": "", "mig-strategy": "none"}
SHM = MPS / "shm"


def _mount_shm() -> str | None:
    if SHM.is_mount() and subprocess.run(["umount", SHM], check=False).returncode:
        return f"error unmounting {SHM}"
    if SHM.exists():
        SHM.rmdir()  # as upstream does, so that whoever had mounted it keeps a deleted folder
    SHM.mkdir(parents=True)
    options = "rw,nosuid,nodev,noexec,relatime,size=50%"
    if subprocess.run(["mount", "-t", "tmpfs", "-o", options, "shm", SHM], check=False).returncode:
        return f"error mounting {SHM} as tmpfs"
    return None


def _serve(sharing: Sharing, limits: dict[str, int]) -> None:
    path = MPS / sharing.pipes / "control"
    markers = (MPS / sharing.resource / ".started", MPS / ".ready")

    def clean_up() -> None:
        for file in (path, *markers):
            file.unlink(missing_ok=True)

    def stop(_number: int, _frame: object) -> None:
        clean_up()
        os._exit(0)

    signal.signal(signal.SIGTERM, stop)
    process.restart_on_sighup(clean_up)
    clean_up()
    for folder in (path.parent, MPS / sharing.resource / "log"):
        folder.mkdir(parents=True, exist_ok=True)
    with socket.socket(socket.AF_UNIX) as control:
        control.bind(str(path))
        path.chmod(0o666)
        control.listen()
        for marker in markers:
            marker.touch()
        process.log(f"Started MPS daemon for {sharing.resource}, with {100 // sharing.replicas}% of threads a client")
        while True:
            # The plugin hangs up without reading.
            with control.accept()[0] as client, suppress(OSError):
                client.sendall(json.dumps(limits).encode())


def main(words: list[str]) -> str | None:
    """Mount the shared memory, or run the daemon."""
    process.exit_on_sigterm()
    process.restart_on_sighup()
    if words[:1] == ["mount-shm"]:
        process.given(words[1:], {})
        return _mount_shm()
    flags = {**FLAGS, **process.from_environment(FLAGS), **process.given(words, FLAGS)}
    _, sharing = nvidia_config.load(flags["config-file"])
    if sharing.mps and not nvml.INJECTED.exists():
        return "error starting plugins: error getting daemons: failed to initialize NVML: ERROR_LIBRARY_NOT_FOUND"
    cards = nvml.view()["cards"] if sharing.mps else []
    if not cards:
        process.log("No devices are configured for MPS sharing; Waiting indefinitely.")
        threading.Event().wait()
    most = min(48 if float(card["capability"]) >= 7.5 else 16 for card in cards)
    if sharing.replicas > most:
        return f"error getting daemons: invalid device maximum allowed replicas exceeded: {sharing.replicas} > {most}"
    # The real daemon would start, and no client could reach it.
    if not (SHM.is_dir() and SHM.samefile(Path("/dev/shm"))):
        return f"the host's MPS root must be mounted at {MPS}, and its shm at /dev/shm"
    kubelet.hold(cards)
    _serve(sharing, {card["uuid"]: card["memory"] // sharing.replicas for card in cards})
    return None
