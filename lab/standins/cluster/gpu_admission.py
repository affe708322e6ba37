"""gpu-admission: a filter that passes one node, and writes its choice of cards into the pod."""

import time

from lab.standins.cluster import api, extender, objects, process, vcuda
from lab.standins.cluster.api import Object

FLAGS: process.Defaults = {
    **process.GLOG,
    **{"address": "127.0.0.1:3456", "pprofAddress": "127.0.0.1:3457", "kubeconfig": "", "master": ""},
    "log-flush-frequency": "5s",
}


def choose(pod: Object, node: Object, pods: list[Object]) -> dict[str, str] | None:
    """Return the annotations that put a pod on a node, if it fits there."""
    name, count = objects.name(node), objects.capacity(node, vcuda.CORE) // vcuda.WHOLE
    holders = [
        other
        for other in filter(objects.is_active, pods)
        if (other["spec"].get("nodeName") or objects.annotations(other).get(vcuda.NODE)) == name
    ]
    cards = vcuda.Cards(count, objects.capacity(node, vcuda.MEMORY) // count, holders)
    chosen = {position: cards.allocate(*demand) for position, demand in vcuda.demands(pod).items()}
    if not all(chosen.values()):
        return None
    notes = {f"{vcuda.INDEX}{position}": ",".join(map(str, indexes)) for position, indexes in chosen.items()}
    return {**notes, vcuda.NODE: name, vcuda.ASSIGNED: "false", vcuda.TIME: str(time.time_ns())}


def _refusal(pod: Object, node: Object, pods: list[Object]) -> str | None:
    if objects.capacity(node, vcuda.CORE) < vcuda.WHOLE:
        return "no GPU device"
    if not (notes := choose(pod, node, pods)):
        return f"pod {pod['metadata']['uid']} does not match with this node"
    try:
        api.annotate(pod, notes)
    except api.ApiError as error:
        process.log(f"failed to add annotation to pod {pod['metadata']['uid']} due to {error}")
        return "update pod annotation failed"
    return None


def _filter(request: Object) -> tuple[int, Object]:
    pod = request["pod"]
    if not vcuda.demands(pod):
        return 200, {"Nodes": request.get("nodes")}
    if request.get("nodes") is None:
        raise RuntimeError("panic: invalid memory address or nil pointer dereference: nodeCacheCapable must be false")
    if any(key.startswith((vcuda.ASSIGNED, vcuda.TIME, vcuda.INDEX)) for key in objects.annotations(pod)):
        return 200, {"Error": f"pod {objects.name(pod)} had been predicated!"}
    pods, failed = api.items("pods"), {}
    passed: list[Object] = []
    for node in sorted(request["nodes"].get("items") or [], key=objects.name):
        matched = f"pod {pod['metadata']['uid']} has already been matched to another node"
        if reason := matched if passed else _refusal(pod, node, pods):
            failed[objects.name(node)] = reason
        else:
            passed.append(node)
    return 200, {"Nodes": {"items": passed}, "FailedNodes": failed}


def main(words: list[str]) -> str | None:
    """Listen once the caches could sync."""
    process.exit_on_sigterm()
    flags = {**FLAGS, **process.given(words, FLAGS, pflag=True)}
    process.refuse_unsimulated(flags, "kubeconfig", "master")
    host, colon, port = flags["address"].rpartition(":")
    if not (colon and port.isdecimal()):
        return f"listen tcp: address {flags['address']}: missing port in address"
    for kind in ("nodes", "pods"):
        api.wait_for_informer(kind)
    process.log(f"Server starting on {flags['address']}")
    extender.serve(host, int(port), {"/version": "lab"}, {"/scheduler/predicates": _filter})
    return None
