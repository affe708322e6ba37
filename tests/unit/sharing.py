"""Hosts of the sharing classes, and clusters in which their plans have been carried out."""

import json
from dataclasses import replace

from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster.objects import path_of
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks

from tests.unit.clusters import RUNTIME_CLASS, cluster, deployed, node, plan, plugin_pod, proven_with
from tests.unit.hosts import T4, card, changed, gpu, serving, working_driver

OWN_VOLCANO = {"gpu_volcano_plugin_image": "registry.example/volcano_plugin:1"}
IMAGES = {"gpu_manager_plugin_image": "registry.example/manager_plugin:1"}
POLICIES = "/apis/admissionregistration.k8s.io"
VALIDATING = {f"{POLICIES}/v1": {"resources": [{"kind": "ValidatingAdmissionPolicy"}]}}
MUTATING = {**VALIDATING, f"{POLICIES}/v1beta1": {"resources": [{"kind": "MutatingAdmissionPolicy"}]}}
DAEMON_SETS = "/apis/apps/v1/namespaces/kube-system/daemonsets"
UNLABELLED = {"metadata__labels": {}, "metadata__annotations": {}}


def sharing(node_class, variables=None, memory=(15360,), device=T4, name="gpu1", **facts):
    """A host that has joined, with a working driver."""
    cards = {"cards": [card(device, "nvidia")] * len(memory), "driver__smi__gpus": list(map(gpu, memory))}
    cards |= {"toolkit_config": ""} if node_class in ("gpushare", "volcano") else {}
    cards = {**working_driver("470.256.02"), **cards} if node_class == "gpu_manager" else cards
    return serving(name, {"gpu_class": node_class, **IMAGES, **(variables or {})}, **{**cards, **facts})


def fresh(*others, objects=None, served=None, **changes):
    """A cluster with no class of ours in it. Unless told what is `served`, it has both kinds of policy."""
    served = MUTATING if served is None else served
    fields = {
        "daemon_sets": [],
        "plugin_pods": {},
        "fetch": {**served, **RUNTIME_CLASS, **(objects or {})}.get,
        **changes,
    }
    return cluster(node(**UNLABELLED), *others, **fields)


def _pod_of(daemon_set):
    containers = daemon_set["spec"]["template"]["spec"]["containers"]
    return changed(plugin_pod(owner=daemon_set["metadata"]["name"]), {"spec__containers": containers})


def converged(host, where=None):
    where = where or fresh()
    result = plan(host, where)
    assert result["refusals"] == []
    layer, labels = result["device_plugin"], result["node_class"]["labels"]
    objects = {path_of(each): deployed(each) for each in layer["objects"]}
    record = json.dumps({"format": 1, "labels": sorted(labels), "taints": []})
    ((maker, cards),) = result["verify"]["cards"].items()
    counts = dict.fromkeys(host.node_class.leftovers.counts, cards)
    isolated = {marks.ISOLATED: "{}"} if host.settings["gpu_toolkit_isolation"] is not False else {}
    state = {
        "metadata__labels": labels,
        "metadata__annotations": {marks.MANAGED: record, **proven_with(cards, maker), **isolated},
        "status__allocatable": {
            name: str(count)
            for name, count in {
                **result["verify"]["resources"],
                **result["verify"].get("further_resources", {}),
                **counts,
            }.items()
        },
    }
    snapshot = replace(
        where.snapshot,
        nodes={**where.snapshot.nodes, "gpu1": changed(node(), state)},
        daemon_sets=[each for each in objects.values() if each["kind"] == "DaemonSet"],
        plugin_pods={"gpu1": [_pod_of(objects[f"{DAEMON_SETS}/{name}"]) for name in layer["daemon_sets"]]},
        fetch=lambda path: objects.get(path) or where.snapshot.fetch(path),
    )
    return replace(where, snapshot=snapshot)
