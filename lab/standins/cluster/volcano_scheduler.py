"""Volcano's scheduler, for single pods: no queues, pod groups or preemption."""

import os
import time
from pathlib import Path

from lab.standins.cluster import api, objects, placement, process, vgpu
from lab.standins.cluster.api import Object
from lab.standins.cluster.volcano_conf import Conf

MEMORY, COUNT = "volcano.sh/gpu-memory", "volcano.sh/gpu-number"
INDEX, TIME = "volcano.sh/gpu-index", "volcano.sh/predicate-time"
FLAGS: process.Defaults = {
    **process.GLOG,
    **{"scheduler-conf": "", "scheduler-name": "volcano", "kube-api-burst": 2000, "node-worker-threads": 20},
    **dict.fromkeys(("enable-healthz", "enable-metrics", "enable-pprof", "leader-elect", "priority-class"), False),
    **dict.fromkeys(("kube-api-qps", "schedule-period", "default-queue", "leader-elect-resource-namespace"), ""),
    **dict.fromkeys(("kubeconfig", "master", "node-selector", "plugins-dir"), ""),
}


def place(pod: Object, nodes: list[Object], pods: list[Object], conf: Conf) -> tuple[str, int | None] | str:
    """Return the first node that fits and the card there, if the config asks for one; or else why none fits."""
    reasons = []
    for node in nodes:
        reason = placement.unsuitable(pod, node) if "predicates" in conf.plugins else None
        reason = reason or placement.lacking(pod, node, pods)
        if conf.virtual and objects.pod_limit(pod, vgpu.VOLCANO.count):
            chosen = vgpu.choose(pod, node, pods, vgpu.VOLCANO)
            reason = reason or (chosen if isinstance(chosen, str) else None)
        amount = objects.pod_limit(pod, MEMORY) if conf.shares else 0
        free = objects.free_memory(node, pods, memory=MEMORY, count=COUNT, index=INDEX) if amount else {}
        cards = [card for card in free if free[card] >= amount]
        if not reason and (cards or not amount):
            return objects.name(node), min(cards, default=None)
        reasons.append(reason or f"GpuShare no enough gpu memory on node {objects.name(node)}")
    return placement.verdict(reasons)


def _report(pod: Object, message: str) -> None:
    if not any(condition.get("message") == message for condition in pod["status"].get("conditions", [])):
        condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
        api.call("PUT", f"{api.pod_path(pod)}/status", {**pod, "status": {**pod["status"], "conditions": [condition]}})


def _schedule(pod: Object, conf: Conf) -> None:
    nodes, pods = {objects.name(node): node for node in api.items("nodes")}, api.items("pods")
    outcome = place(pod, list(nodes.values()), pods, conf)
    if isinstance(outcome, str):
        _report(pod, outcome)
        return
    node, card = outcome
    if card is not None:
        api.annotate(pod, {INDEX: str(card), TIME: str(time.time_ns())})
    if conf.virtual and isinstance(chosen := vgpu.choose(pod, nodes[node], pods, vgpu.VOLCANO), dict):
        api.annotate(pod, chosen)
    api.bind(pod, node)
    process.log(f"Bound {api.pod_path(pod)} to {node}" + ("" if card is None else f", card {card}"))


def _session(name: str, conf: Conf) -> None:
    waiting = api.items("pods", f"spec.schedulerName={name},spec.nodeName=,status.phase=Pending")
    for pod in sorted(waiting, key=lambda pod: pod["metadata"]["creationTimestamp"]):
        action = "allocate" if len(placement.requests(pod)) > 1 else "backfill"
        if action in conf.actions and "deletionTimestamp" not in pod["metadata"]:
            try:
                _schedule(pod, conf)
            except api.ApiError as error:
                process.log(f"Failed to schedule {api.pod_path(pod)}: {error}")


def main(words: list[str]) -> str | None:
    """Schedule until stopped, as the version that the image names."""
    process.exit_on_sigterm()
    flags = {**FLAGS, **process.given(words, FLAGS, pflag=True)}
    process.refuse_unsimulated(flags, "kubeconfig", "master", "node-selector", "plugins-dir")
    path = Path(flags["scheduler-conf"]) if flags["scheduler-conf"] else None
    if path and not path.parent.is_dir():
        return f"failed creating filewatcher for {path}: no such file or directory"
    for kind in ("nodes", "pods"):
        api.wait_for_informer(kind)
    conf, loaded = Conf(os.environ["LAB_VOLCANO_VERSION"]), None
    while True:
        try:
            if path and path.exists() and (text := path.read_text()) != loaded:
                conf.load(loaded := text)
                process.log(f"Finished loading scheduler config. GPU sharing is {'on' if conf.shares else 'off'}")
            _session(flags["scheduler-name"], conf)
        except (api.ApiError, OSError) as error:
            process.log(error)
        time.sleep(1)
