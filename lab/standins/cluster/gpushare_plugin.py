"""Aliyun's gpushare plugin, as published at aff8a23: a device for each GiB or MiB, and the extender's card."""

import os
import threading
import time
from functools import partial

from lab.standins import nvml
from lab.standins.cluster import api, kubelet, objects, old_types, process
from lab.standins.cluster.gpushare_extender import COUNT, MEMORY, PREFIX

# The real program takes --mps and does nothing with it. No simulated card ever fails --health-check.
FLAGS: process.Defaults = {**process.GLOG, "memory-unit": "GiB", "health-check": False, "mps": False}
LISTINGS = 6


def _pending(node: str) -> list[api.Object]:
    for __ in range(LISTINGS):
        try:
            return api.pending_on(node)
        except api.ApiError:
            time.sleep(0.1)
    raise api.ApiError(f"failed to get Pods assigned to node {node}")


def _claim(node: str, uuids: dict[int, str], amount: int) -> int:
    """Return the card of the oldest waiting pod of that size, and mark the pod. Without one, return -1."""
    for pod in objects.oldest_first(_pending(node), f"{PREFIX}ASSUME_TIME"):
        notes = objects.annotations(pod)
        waiting = f"{PREFIX}ASSUME_TIME" in notes and notes.get(f"{PREFIX}ASSIGNED") == "false"
        if waiting and objects.pod_limit(pod, MEMORY) == amount:
            cards = objects.indexes(pod, f"{PREFIX}IDX")
            if len(cards) != 1 or cards[0] not in uuids:
                break
            marks = {f"{PREFIX}ASSIGNED": "true", f"{PREFIX}ASSUME_TIME": str(time.time_ns())}
            # As in the extender, upstream's second try after a conflict never happens.
            api.update(old_types.rewritten(pod, marks, old_types.V1_11))
            return cards[0]
    process.log(f"invalid allocation requst: request GPU memory {amount} can't be satisfied.")
    return -1


def _allocate(node: str, uuids: dict[int, str], size: int, containers: list[list[str]]) -> list[kubelet.Grant]:
    amount = sum(map(len, containers))
    try:
        card = _claim(node, uuids, amount)
    except api.ApiError as error:
        process.log(f"Failed due to {error}")
        card = -1
    shared = {
        # It says MiB whatever the unit is.
        "NVIDIA_VISIBLE_DEVICES": uuids.get(card, f"no-gpu-has-{amount}MiB-to-run"),
        **{f"{PREFIX}IDX": str(card), f"{PREFIX}POD": str(amount), f"{PREFIX}DEV": str(size)},
    }
    return [kubelet.Grant({**shared, f"{PREFIX}CONTAINER": str(len(wanted))}) for wanted in containers]


def _publish(node: str, count: int) -> None:
    """Try once for each registration. After a failure the node offers memory, but has no card for the extender."""
    try:
        if objects.capacity(api.call("GET", f"nodes/{node}"), COUNT) != count:
            api.patch_count(node, COUNT, count)
    except api.ApiError as error:
        process.log(f"Failed due to {error}")


def main(words: list[str]) -> str | None:
    """Serve the injected cards. Without NVML, idle as the real program does."""
    process.exit_on_sigterm()
    api.keep_token()
    if not (node := os.getenv("NODE_NAME")):
        return "Please set env NODE_NAME"
    unit = {**FLAGS, **process.given(words, FLAGS)}["memory-unit"]
    if unit not in ("GiB", "MiB"):
        process.log(f"Unsupported memory unit: {unit}, use memoryUnit Gi as default")
        unit = "GiB"
    cards = nvml.view()["cards"] if nvml.INJECTED.exists() else []
    if not cards:
        process.log("Failed to initialize NVML. If this is a GPU node, did you set the default runtime to `nvidia`?")
        threading.Event().wait()
    kubelet.hold(cards)
    size = cards[0]["memory"] // (1024 if unit == "GiB" else 1)
    devices = [f"{card['uuid']}-_-{number}" for card in cards for number in range(size)]
    allocate = partial(_allocate, node, {card["minor"]: card["uuid"] for card in cards}, size)
    kubelet.serve(kubelet.Plugin(MEMORY, "aliyungpushare.sock", devices, allocate, partial(_publish, node, len(cards))))
    return None
