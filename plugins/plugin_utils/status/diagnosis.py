"""Names the first layer of a node that is broken, with the evidence and the fix."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from .. import classes
from ..classes.base import NodeClass, Vendor
from ..cluster import nodes
from ..plan import health
from ..plan.health import SITE, Fault
from ..plan.model import Host
from ..values import Data
from .cluster import Cluster

Finding = tuple[str, str] | None  # the evidence and the fix


@dataclass(frozen=True)
class Case:
    """What is known of one node. Without `host` or `cluster`, the layers that need it are not judged."""

    name: str
    host: Host | None
    cluster: Cluster | None
    node_class: NodeClass | None  # the one that the Node is labelled with
    has_gpus: bool  # it is meant to serve some
    expected: dict[str, int]

    @property
    def node(self) -> Data | None:
        return self.cluster.snapshot.nodes.get(self.name) if self.cluster else None

    @property
    def vendor(self) -> Vendor | None:
        return self.node_class.vendor if self.node_class else self.host.vendor if self.host else None


def gpu_resources(node: Data | None, like: NodeClass | None) -> dict[str, int]:
    """Those of our classes for the same maker, and NVIDIA's others. One whose plugin has gone is there with 0."""
    names = nodes.resource_names(node)
    nvidias = [name for name in names if name.startswith("nvidia.com/gpu")]
    ours = [*classes.resources_among(names, like), *([] if like and like.vendor else nvidias)]
    return {name: nodes.allocatable(node or {}, name) for name in ours}


def _kubelet(case: Case) -> Finding:
    if case.host and not case.host.joined and case.node is None:
        return "the host has not joined the cluster", SITE
    fix = "See journalctl -u kubelet on the host."
    if case.host and case.host.joined and not case.host.facts["kubelet"]["active"]:
        return "kubelet is not running", f"{fix} site.yml starts it."
    reason = nodes.not_ready(case.node) if case.cluster else ""
    return (reason, fix) if reason else None


def _plugin(case: Case, cluster: Cluster, node: Data) -> Finding:
    pods = cluster.plugin_pods(case.name)
    for pod in pods:
        if not nodes.is_ready(pod):
            where = f"{pod['metadata']['name']} -n {pod['metadata']['namespace']}"
            return f"{nodes.title(pod)} is not ready ({nodes.trouble(pod)})", f"See kubectl logs {where}."
    if case.node_class and not pods:
        return "no device plugin runs on the node", SITE
    fix = "Read the plugin's log, and dmesg for Xid lines. Deleting its pod makes it count the cards again."
    offered = [name for name, count in gpu_resources(node, case.node_class).items() if count]
    for name, count in (case.expected or {name: nodes.capacity(node, name) for name in offered}).items():
        if nodes.allocatable(node, name) != count:
            return f"{name} is {nodes.allocatable(node, name)}, not {count}", fix
    counts = case.node_class.leftovers.counts if case.node_class else ()
    if case.host and (wrong := nodes.miscounted(node, counts, len(case.host.cards))):
        return wrong, fix
    return None if offered else ("the node offers no GPU", fix if pods else SITE)


def _on_host(case: Case, host: Host) -> Iterator[Fault | None]:
    if case.vendor or case.has_gpus:
        yield from health.of_cards(host, case.vendor, case.node_class, case.node)
    elif host.cards and host.facts["driver"]["library"]:
        # Outside Kubernetes, the first program that uses CUDA loads nvidia_uvm.
        yield from (fault for fault in health.of_cards(host, None, None, None) if fault != health.NO_UVM)
    if host.joined:
        yield health.of_runtime(host, case.has_gpus and not case.vendor, case.node_class)


def _in_cluster(case: Case) -> Iterator[Fault | None]:
    found = {"kubelet": _kubelet(case)}
    if case.cluster and case.node and case.has_gpus:
        found["plugin"] = _plugin(case, case.cluster, case.node)
        found["scheduler"] = case.cluster.scheduler_fault(case.node_class)
    return (finding and Fault(layer, *finding) for layer, finding in found.items())


def first_fault(case: Case) -> Data | None:
    faults = itertools.chain(_on_host(case, case.host) if case.host else (), _in_cluster(case))
    fault = next(filter(None, faults), None)
    return {"layer": fault.layer, "evidence": fault.evidence, "fix": fault.fix} if fault else None
