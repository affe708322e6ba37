"""Clusters for the planners, and the plans of hosts in them. Keywords say what differs from a healthy one."""

import json

from ansible_collections.gpufleet.k8s.plugins.plugin_utils import classes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes import workloads
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import certificates, marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube.snapshot import Snapshot
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common import target
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import new_cluster
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.plan import HostPlan
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import host_planner

from tests.unit.hosts import BOOT, bare, certificate, changed, typed

EXCLUSIVE = classes.ALL["exclusive"]
GPU = "nvidia.com/gpu"
RUNTIME_CLASS = {"/apis/node.k8s.io/v1/runtimeclasses/nvidia": workloads.runtime_class("1.33.5")}


def proven_with(count, maker="NVIDIA"):
    return {marks.CARDS: json.dumps({"format": 1, "counts": {maker: count}})}


def node(name="gpu1", ready=True, gpus=1, **changes):
    record = json.dumps({"format": 1, "labels": sorted(EXCLUSIVE.labels), "taints": []})
    annotations = {marks.MANAGED: record, **proven_with(1)}
    metadata = {"name": name, "uid": f"uid-{name}", "labels": EXCLUSIVE.labels, "annotations": annotations}
    status = {
        "conditions": [{"type": "Ready", "status": str(ready), "message": "no network"}],
        "allocatable": {GPU: str(gpus)},
        "addresses": [{"type": "InternalIP", "address": "192.0.2.10"}],
        "nodeInfo": {"bootID": BOOT},
    }
    return changed({"metadata": metadata, "spec": {}, "status": status}, changes)


def deployed(item):
    generation = {**item["metadata"].get("annotations", {}), "deprecated.daemonset.template.generation": "1"}
    status = dict.fromkeys(["currentNumberScheduled", "updatedNumberScheduled", "numberReady"], 1)
    return changed(item, {"metadata__annotations": generation, "status": status})


def daemon_set(**variables):
    return deployed(plan(bare(variables=variables), cluster(daemon_sets=[]))["device_plugin"]["objects"][-1])


def plugin_pod(node_name="gpu1", generation="1", owner="gpufleet-exclusive"):
    labels = {"gpufleet/plugin": owner.removeprefix("gpufleet-"), "pod-template-generation": generation}
    owners = [{"kind": "DaemonSet", "name": owner, "controller": True}]
    return {
        "metadata": {
            "name": f"plugin-{node_name}",
            "uid": f"uid-plugin-{node_name}",
            "namespace": "kube-system",
            "labels": labels,
            "ownerReferences": owners,
        },
        "spec": {"nodeName": node_name, "containers": [{"image": "plugin", "env": [workloads.BY_MOUNTS]}]},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
    }


def cluster(*nodes, **changes):
    by_name = {item["metadata"]["name"]: item for item in nodes}
    fields = {
        "version": "1.33.5",
        "ca_hashes": certificates.ca_hashes(certificate("kubernetes")),
        "endpoint": ("192.0.2.1", 6443),
        "nodes": by_name,
        "daemon_sets": changes["daemon_sets"] if "daemon_sets" in changes else [daemon_set()],
        "plugin_pods": {name: [plugin_pod(name)] for name in by_name},
        "fetch": RUNTIME_CLASS.get,
    }
    return target.existing(Snapshot(**{**fields, **changes}))


def plan(host, where=None):
    """Plan every layer. By default the cluster has the host's Node if the host has joined."""
    where = where or (cluster(node(host.node_name)) if host.joined else cluster())
    return typed(host_planner.plan(host, list(host_planner.LAYERS), where), HostPlan)


def host_plan(host):
    """Plan as host.yml does."""
    return typed(host_planner.plan(host, list(host_planner.HOST_LAYERS), None), HostPlan)


def texts(result):
    return "\n".join(step["text"] for step in result["steps"])


def founding(host):
    return plan(host, new_cluster.target([host.name], [host.name], {host.name: host}, {}))


def assert_refused(result, *words):
    """One refusal has all the words, and a remedy on a line of its own."""
    assert any("\n" in text and all(word in text for word in words) for text in result["refusals"]), result["refusals"]
