"""Names the first layer of a node that is broken, with the evidence and the fix."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from ... import classes
from ...classes.base import NodeClass
from ...classes.makers import NVIDIA, Maker
from ...kube import nodes
from ...layers.common.host import Host
from ...layers.verify import adapters, health
from ...layers.verify.health import RUN_SITE, Fault
from ...model.values import Data
from .cluster import Cluster
from .shape import ShownFault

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
    def maker(self) -> Maker:
        return self.node_class.maker if self.node_class else self.host.maker if self.host else NVIDIA


def gpu_resources(offered: dict[str, int], like: NodeClass | None) -> dict[str, int]:
    """Pick those of our classes for the same maker, and that maker's others."""
    prefixes = (like.maker if like else NVIDIA).other_resources
    others = [name for name in offered if name.startswith(prefixes)]
    return {name: offered[name] for name in [*classes.resources_among(offered, like), *others]}


def _kubelet(case: Case) -> Finding:
    if case.host and not case.host.joined and case.node is None:
        return "the host has not joined the cluster", RUN_SITE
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
        return "no device plugin runs on the node", RUN_SITE
    fix = "Read the plugin's log, and dmesg for Xid lines. Deleting its pod makes it count the cards again."
    has = classes.offered(node, cluster.snapshot.fetch)
    offered = [name for name, count in gpu_resources(has, case.node_class).items() if count]
    for name, count in (
        case.expected or {name: max(nodes.capacity(node, name), has[name]) for name in offered}
    ).items():
        if has.get(name, 0) != count:
            return f"{name} is {has.get(name, 0)}, not {count}", fix
    counts = case.node_class.leftovers.counts if case.node_class else ()
    if case.host and (wrong := nodes.miscounted(node, counts, len(case.host.cards))):
        return wrong, fix
    return None if offered else ("the node offers no GPU", fix if pods else RUN_SITE)


def _on_host(case: Case, host: Host) -> Iterator[Fault | None]:
    if case.has_gpus:
        yield from health.of_cards(host, case.maker, case.node_class, case.node)
    elif host.cards and host.facts["driver"]["library"]:
        # Outside Kubernetes, the first program that uses CUDA loads nvidia_uvm.
        yield from (fault for fault in health.of_cards(host, NVIDIA, None, None) if fault != health.NO_UVM)
    if host.joined:
        yield health.of_runtime(host, case.has_gpus and case.maker.needs("container_toolkit"), case.node_class)
    if found := adapters.fault(host, case.expected):
        yield Fault("rdma", found, adapters.FIX)


def _in_cluster(case: Case) -> Iterator[Fault | None]:
    found = {"kubelet": _kubelet(case)}
    if case.cluster and case.node and case.has_gpus:
        found["plugin"] = _plugin(case, case.cluster, case.node)
        found["scheduler"] = case.cluster.scheduler_fault(case.node_class)
    return (finding and Fault(layer, *finding) for layer, finding in found.items())


def first_fault(case: Case) -> ShownFault | None:
    faults = itertools.chain(_on_host(case, case.host) if case.host else (), _in_cluster(case))
    fault = next(filter(None, faults), None)
    return {"layer": fault.layer, "evidence": fault.evidence, "fix": fault.fix} if fault else None
