"""What status knows of the cluster: the planners' snapshot, and the pods that matter to GPUs."""

from collections import defaultdict
from collections.abc import Iterable

from ... import classes
from ...classes import scheduling
from ...classes.base import NodeClass
from ...kube import marks, nodes, obstacles
from ...kube.manifests import NAMESPACE
from ...kube.snapshot import Snapshot
from ...layers.node_class.takeover import is_gpu_plugin
from ...model.values import Data, dig
from . import stuck
from .shape import PendingPod, StuckPod


class Cluster:
    """`pods` are all of them; only a few are kept. `untold` names the control planes whose scheduler has drifted."""

    def __init__(self, snapshot: Snapshot, pods: Iterable[Data], untold: Iterable[str] = ()) -> None:
        self.snapshot, self._untold = snapshot, set(untold)
        self._plugins: dict[str, list[Data]] = defaultdict(list)
        self._users: dict[str, list[Data]] = defaultdict(list)
        self._control: dict[str, list[Data]] = defaultdict(list)
        self._scheduler_faults: dict[str, tuple[str, str] | None] = {}
        self._undrained: dict[str, list[Data]] = defaultdict(list)
        self.stuck: list[StuckPod] = []
        self.pending: list[PendingPod] = []
        in_maintenance = {name for name, node in snapshot.nodes.items() if marks.in_maintenance(node)}
        for pod in pods:
            name, component = pod["spec"].get("nodeName", ""), dig(pod, "metadata", "labels", "component")
            if dig(pod, "status", "phase") in ("Pending", "Failed") and (entry := stuck.entry(pod, snapshot)):
                self.stuck.append(entry)
            if nodes.is_finished(pod):
                continue
            if name in in_maintenance:
                self._undrained[name].append(pod)
            if marks.is_our_plugin(pod) or is_gpu_plugin(pod):
                self._plugins[name].append(pod)
            elif classes.asks_for_a_card(pod, snapshot.fetch):
                self._users[name].append(pod)
                if dig(pod, "status", "phase") == "Pending":
                    requests = classes.held(pod, snapshot.fetch)
                    self.pending.append({"name": nodes.title(pod), "requests": requests, "reason": nodes.trouble(pod)})
            elif component and pod["metadata"]["namespace"] == NAMESPACE:
                self._control[component].append(pod)

    def plugin_pods(self, name: str) -> list[Data]:
        return self._plugins.get(name, [])

    def undrained(self, name: str) -> list[str]:
        """Name the pods that a node in maintenance still has."""
        return list(map(nodes.title, obstacles.remaining(self.snapshot.nodes[name], self._undrained.get(name, []))))

    def users(self, name: str) -> list[Data]:
        return self._users.get(name, [])

    def scheduler_fault(self, node_class: NodeClass | None) -> tuple[str, str] | None:
        key = node_class.name if node_class else ""
        if key not in self._scheduler_faults:
            self._scheduler_faults[key] = self._judge_scheduler(node_class)
        return self._scheduler_faults[key]

    def _judge_scheduler(self, node_class: NodeClass | None) -> tuple[str, str] | None:
        by_another = node_class and node_class.scheduler
        # A managed cluster shows none of its control plane's pods.
        if (
            not by_another
            and self._control["kube-apiserver"]
            and not any(map(nodes.is_ready, self._control["kube-scheduler"]))
        ):
            return "no kube-scheduler is ready", "See /etc/kubernetes/manifests/kube-scheduler.yaml and its pod's log."
        fault = scheduling.fault(node_class, self.snapshot.fetch) if node_class else ""
        if fault:
            return fault, "See its pods' events and log. site.yml deploys it if it is missing."
        if node_class and node_class.extender:
            resource = node_class.extender.resource
            untold = [
                name
                for name, node in self.snapshot.nodes.items()
                if marks.is_control_plane(node) and (name in self._untold or resource not in marks.told_extenders(node))
            ]
            if untold:
                return f"the scheduler on {', '.join(untold)} lacks the extender for {resource}", "Run site.yml."
        return None
