"""Aliyun's gpushare extender, as published at d170d8a: puts each pod on the card that fits it most tightly."""

import os
import time
from functools import partial

from lab.standins.cluster import api, extender, objects, old_types, process
from lab.standins.cluster.api import Object

MEMORY, COUNT = "aliyun.com/gpu-mem", "aliyun.com/gpu-count"
PREFIX = "ALIYUN_COM_GPU_MEM_"


def pick(pod: Object, node: Object, pods: list[Object]) -> int | None:
    """Return the card for a pod, if one has room."""
    staying = [other for other in pods if "deletionTimestamp" not in other["metadata"]]
    free = objects.free_memory(node, staying, memory=MEMORY, count=COUNT, index=f"{PREFIX}IDX")
    fitting = [card for card in free if free[card] >= objects.pod_limit(pod, MEMORY)]
    return min(fitting, key=free.__getitem__, default=None)


def _nodes(seen: dict[str, Object], names: list[str]) -> dict[str, Object]:
    """Return those of the named nodes that exist, each as first seen. Only a resource that was 0 is noticed later."""
    nodes = {objects.name(node): node for node in api.items("nodes") if objects.name(node) in names}
    for name, node in nodes.items():
        first = seen.setdefault(name, node)
        if any(objects.capacity(node, kind) and not objects.capacity(first, kind) for kind in (MEMORY, COUNT)):
            seen[name] = node
    return {name: seen[name] for name in nodes}


def _filter(seen: dict[str, Object], request: Object) -> tuple[int, Object]:
    if not request.get("pod") or request.get("nodenames") is None:
        # The published image reads both without looking.
        raise RuntimeError("panic: invalid memory address or nil pointer dereference: nodeCacheCapable must be true")
    nodes, pods = _nodes(seen, request["nodenames"]), api.items("pods")
    failed = {}
    for name in request["nodenames"]:
        if name not in nodes:
            failed[name] = f'node "{name}" not found'
        elif not objects.capacity(nodes[name], MEMORY):
            failed[name] = f"The node {name} is not for GPU share, need skip"
        elif pick(request["pod"], nodes[name], pods) is None:
            failed[name] = "Insufficient GPU Memory in one device"
    return 200, {"NodeNames": [name for name in request["nodenames"] if name not in failed], "FailedNodes": failed}


def _bind(seen: dict[str, Object], request: Object) -> tuple[int, Object]:
    name, namespace, uid, target = (request.get(key, "") for key in ("podname", "podnamespace", "poduid", "node"))
    pods = api.items("pods")
    pod = next((pod for pod in pods if pod["metadata"]["uid"] == uid), None)
    pod = pod or api.call("GET", f"namespaces/{namespace}/pods/{name}")
    if (found := pod["metadata"]["uid"]) != uid:
        return 500, {"Error": f"The pod {name} in ns {namespace}'s uid is {found}, not the expected {uid}"}
    if not (node := _nodes(seen, [target]).get(target)):
        return 500, {"Error": f'node "{target}" not found'}
    amount, card = objects.pod_limit(pod, MEMORY), pick(pod, node, pods)
    if not amount or card is None:
        return 500, {
            "Error": f"The node {pod['spec'].get('nodeName', '')} can't place the pod {name} in ns {namespace}"
        }
    size = objects.capacity(node, MEMORY) // objects.capacity(node, COUNT)
    values = {"IDX": card, "DEV": size, "POD": amount, "ASSIGNED": "false", "ASSUME_TIME": time.time_ns()}
    # A conflict fails the binding too. Upstream means to try again, but waits for a message that no server sends.
    api.update(old_types.rewritten(pod, {PREFIX + key: str(value) for key, value in values.items()}, old_types.V1_11))
    api.bind(pod, target)
    return 200, {"Error": ""}


def verbs() -> dict[str, extender.Verb]:
    """Return the verbs of an extender that has seen no node yet."""
    seen: dict[str, Object] = {}
    return {"/gpushare-scheduler/filter": partial(_filter, seen), "/gpushare-scheduler/bind": partial(_bind, seen)}


def main(_words: list[str]) -> None:
    """Listen once the caches could sync. Like the real program, ignore the command line."""
    process.exit_on_sigterm()
    api.keep_token()
    for kind in ("nodes", "pods"):
        api.wait_for_informer(kind)
    port = int(text) if (text := os.getenv("PORT", "")).isdecimal() else 39999
    process.log(f"server starting on the port :{port}")
    extender.serve("", port, {"/version": "0.1.0"}, verbs())
