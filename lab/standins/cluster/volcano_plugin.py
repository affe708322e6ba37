"""Volcano's device plugin in share mode: one device for each unit of memory, and the card that the scheduler chose.

It is the published v1.0.0, unless the image's LAB_VOLCANO_PLUGIN says that it is a user's own build of later source.
"""

import os
import signal
import threading
import time
from functools import partial

from lab.standins import nvml
from lab.standins.cluster import api, kubelet, objects, old_types, process
from lab.standins.cluster.api import Object
from lab.standins.cluster.volcano_scheduler import COUNT, INDEX, MEMORY, TIME

ASSIGNED = "volcano.sh/gpu-assigned"
SOCKET = "volcano.sock"
# Those of an own build. v1.0.0 has no flag at all, not even for logging.
FLAGS: process.Defaults = {"gpu-strategy": "share", "gpu-memory-factor": 1, "config-file": ""}


def _candidate(node: str, amount: int) -> Object:
    for pod in objects.oldest_first(api.pending_on(node), TIME):
        waiting = objects.annotations(pod).get(ASSIGNED, "false") == "false"
        sizes = [objects.limit(container, MEMORY) for container in pod["spec"]["containers"]]
        if waiting and amount in sizes and "deletionTimestamp" not in pod["metadata"]:
            return pod
    raise kubelet.RefusalError("failed to find candidate pod")


def _mark(pod: Object, *, published: bool) -> None:
    """Mark a pod as served. Neither build tries again."""
    try:
        pod = api.call("GET", api.pod_path(pod))
        if published:
            api.update(old_types.rewritten(pod, {ASSIGNED: "true"}, old_types.V1_18))
        else:
            api.annotate(pod, {ASSIGNED: "true"})
    except api.ApiError as error:
        raise kubelet.RefusalError(f"failed to update pod annotation {error}") from None


def _allocate(
    node: str, cards: list[Object], factor: int, containers: list[list[str]], *, published: bool
) -> list[kubelet.Grant]:
    pod = _candidate(node, len(containers[0]))
    chosen = objects.indexes(pod, INDEX)
    if published and len(chosen) != 1:
        raise kubelet.RefusalError("failed to find gpu id")
    if not chosen:
        raise kubelet.RefusalError("failed to find gpu ids")
    if max(chosen) >= len(cards):
        raise kubelet.RefusalError("failed to find gpu device")
    _mark(pod, published=published)
    total = "VOLCANO_GPU_TOTAL" if published else "VOLCANO_GPU_MEMORY_TOTAL"
    shared = {"NVIDIA_VISIBLE_DEVICES": ",".join(map(str, chosen)), total: str(cards[0]["memory"])}
    return [kubelet.Grant({**shared, "VOLCANO_GPU_ALLOCATED": str(len(wanted) * factor)}) for wanted in containers]


def _take_socket(*, published: bool) -> None:
    """Have the socket removed on SIGTERM. v1.0.0 can't replace one that a killed plugin left, and keeps trying."""
    socket = kubelet.FOLDER / SOCKET
    while published and socket.exists():
        process.log(f"Could not start device plugin for '{MEMORY}': listen unix {socket}: bind: address already in use")
        time.sleep(2)

    def stop(_number: int, _frame: object) -> None:
        socket.unlink(missing_ok=True)
        os._exit(255)

    signal.signal(signal.SIGTERM, stop)


def main(words: list[str]) -> str | None:
    """Serve the injected cards. A node status that can't be patched is tried again, with the pod Running."""
    process.exit_on_sigterm()
    published = os.getenv("LAB_VOLCANO_PLUGIN") != "own"
    known = {} if published else FLAGS
    flags = {**FLAGS, **process.from_environment(known), **process.given(words, known)}
    process.refuse_unsimulated(flags, "config-file")
    if flags["gpu-strategy"] != "share":
        return "the lab simulates only --gpu-strategy=share"
    if (factor := flags["gpu-memory-factor"]) < 1:
        return "panic: runtime error: integer divide by zero"
    if not nvml.INJECTED.exists():
        return "Failed to initialize NVML. If this is a GPU node, did you set the docker default runtime to `nvidia`?"
    api.connect()
    if not (node := os.getenv("NODE_NAME")):
        return "failed to patch gpu resource: resource name may not be empty: NODE_NAME is not set"
    if not (cards := nvml.view()["cards"]):
        threading.Event().wait()
    kubelet.hold(cards)
    devices = [f"{card}-{number}" for card in range(len(cards)) for number in range(cards[0]["memory"] // factor)]
    publish = partial(api.publish_count, node, COUNT, len(cards))
    allocate = partial(_allocate, node, cards, factor, published=published)
    _take_socket(published=published)
    kubelet.serve(kubelet.Plugin(MEMORY, SOCKET, devices, allocate, publish))
    return None
