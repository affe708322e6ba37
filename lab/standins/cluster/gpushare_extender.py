"""Aliyun's gpushare extender: puts each pod on the card that fits it most tightly."""

import os
import time

from lab.standins.cluster import api, extender, objects, process
from lab.standins.cluster.api import Object

MEMORY, COUNT = "aliyun.com/gpu-mem", "aliyun.com/gpu-count"
PREFIX = "ALIYUN_COM_GPU_MEM_"


def pick(pod: Object, node: Object, pods: list[Object]) -> int | None:
    """Return the card for a pod, if one has room."""
    free = objects.free_memory(node, pods, memory=MEMORY, count=COUNT, index=f"{PREFIX}IDX")
    fitting = [card for card in free if free[card] >= objects.pod_limit(pod, MEMORY)]
    return min(fitting, key=free.__getitem__, default=None)


def _state() -> tuple[dict[str, Object], list[Object]]:
    return {objects.name(node): node for node in api.items("nodes")}, api.items("pods")


def _filter(request: Object) -> tuple[int, Object]:
    if not request.get("pod"):
        return 200, {"Error": "arg or pod is nil"}
    if request.get("nodenames") is None:
        # As in the published image, which reads the names without looking.
        raise RuntimeError("panic: invalid memory address or nil pointer dereference: nodeCacheCapable must be true")
    nodes, pods = _state()
    failed = {}
    for name in request["nodenames"]:
        if name not in nodes or not objects.capacity(nodes[name], MEMORY):
            failed[name] = f"The node {name} is not for GPU share, need skip"
        elif pick(request["pod"], nodes[name], pods) is None:
            failed[name] = "Insufficient GPU Memory in one device"
    return 200, {"NodeNames": [name for name in request["nodenames"] if name not in failed], "FailedNodes": failed}


def _bind(request: Object) -> tuple[int, Object]:
    nodes, pods = _state()
    pod = next((pod for pod in pods if pod["metadata"]["uid"] == request.get("poduid")), None)
    node = nodes.get(request.get("node", ""))
    if not pod or not node:
        return 500, {"Error": f'pod "{request.get("podname")}" or node "{request.get("node")}" not found'}
    amount = objects.pod_limit(pod, MEMORY)
    card = pick(pod, node, [other for other in pods if other is not pod])
    if not amount or card is None:
        return 500, {"Error": f"The node {objects.name(node)} can't place the pod {objects.name(pod)}"}
    size = objects.capacity(node, MEMORY) // objects.capacity(node, COUNT)
    values = {"IDX": card, "DEV": size, "POD": amount, "ASSIGNED": "false", "ASSUME_TIME": time.time_ns()}
    api.annotate(pod, {PREFIX + key: str(value) for key, value in values.items()})
    api.bind(pod, objects.name(node))
    return 200, {"Error": ""}


def main(_words: list[str]) -> None:
    """Listen once the caches could sync. Like the real program, ignore the command line."""
    process.exit_on_sigterm()
    for kind in ("nodes", "pods", "configmaps"):
        api.wait_for_informer(kind)
    port = int(text) if (text := os.getenv("PORT", "")).isdecimal() else 39999
    process.log(f"server starting on the port :{port}")
    extender.serve(
        "", port, {"/version": "0.1.0"}, {"/gpushare-scheduler/filter": _filter, "/gpushare-scheduler/bind": _bind}
    )
