"""A converged fleet of any size: what its hosts would answer, and the objects of its cluster.

Each host is a copy of recorded_host.json: the answer of `gpu_node_facts` with `include_secrets=true` on the lab's gpu1
after `make demo`, less its certificates. Record it again when the facts gain a key.
"""

import json
import uuid
from pathlib import Path

from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common.host import Host
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.node_class import features
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.values import merged

from tests.scenarios.harness.hosts import SETTINGS
from tests.unit.hosts import certificate, changed, settings_of
from tests.unit.sharing import converged, fresh

CLASSES = ("exclusive", "time_slicing", "mps")
PODS_PER_NODE = 30
RECORDED = json.loads(Path(__file__).with_name("recorded_host.json").read_text())
VARIABLES = {name: value for name, value in SETTINGS.items() if name.startswith("gpu_")}
VERSION = RECORDED["ansible_facts"]["gpu_node"]["kubelet"]["versions"]["kubelet"]


def _answer(name):
    """No two hosts have the same runtime config, so that no cache of what was parsed can help."""
    answer = changed(
        RECORDED,
        {
            "ansible_facts__gpu_node__system__hostname": name,
            "ansible_facts__gpu_node__kubelet__ca": certificate("kubernetes"),
            "ansible_facts__gpu_node__kubelet__certificate": certificate(f"system:node:{name}"),
        },
    )
    for config in answer["secrets"]["config_files"]["containerd"].values():
        config["text"] += f"# {name}\n"
    return answer


def _alone_in_its_cluster(node_class):
    answer = _answer("gpu1")
    settings = settings_of(**VARIABLES, gpu_class=node_class)
    host = Host("gpu1", settings, answer["ansible_facts"]["gpu_node"], answer["secrets"])
    snapshot = converged(host, fresh(version=VERSION)).snapshot
    node = snapshot.nodes["gpu1"]
    return snapshot, merged(node, features.patch(node, features.of_host(host), []))


def _workload(node, number, resource):
    """About 4 KiB, as a Deployment's pod is with its managed fields. Two on each node hold a card."""
    name = f"job-{node}-{number}"
    container = {
        "name": "job",
        "image": "registry.example/team/job:1",
        "env": [{"name": f"SETTING_{each}", "value": name} for each in range(15)],
        "resources": {"limits": {"cpu": "2", "memory": "8Gi", **({resource: "1"} if number < 2 else {})}},
    }
    fields = {"f:spec": {f"f:field{each}": {".": {}, "f:name": {}, "f:value": {}} for each in range(50)}}
    metadata = {"name": name, "namespace": "ml", "uid": str(uuid.uuid4()), "managedFields": [fields]}
    return {
        "metadata": {**metadata, "ownerReferences": [{"kind": "ReplicaSet", "name": "job", "controller": True}]},
        "spec": {"nodeName": node, "containers": [container]},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
    }


class Generated:
    """`answers` and `classes` are by host. `lists` has the cluster's objects by the path of their list."""

    def __init__(self, size):
        self.classes = {f"node{number:04}": CLASSES[number % len(CLASSES)] for number in range(size)}
        self.answers = {name: _answer(name) for name in self.classes}
        models = {name: _alone_in_its_cluster(name) for name in CLASSES}
        self._snapshots = [snapshot for snapshot, __ in models.values()]
        nodes, plugins, pods = [], [], []
        for name, node_class in self.classes.items():
            snapshot, node = models[node_class]
            nodes.append(merged(node, {"metadata": {"name": name, "uid": name, "resourceVersion": "1"}}))
            own = [
                changed(pod, {"spec__nodeName": name, "metadata__name": f"plugin-{name}-{each}"})
                for each, pod in enumerate(snapshot.plugin_pods["gpu1"])
            ]
            resource = next(iter(node["status"]["allocatable"]))
            plugins += own
            pods += own + [_workload(name, each, resource) for each in range(PODS_PER_NODE - len(own))]
        self.lists = {
            "/api/v1/nodes": nodes,
            "/api/v1/pods": pods,
            "/api/v1/namespaces/kube-system/pods": plugins,
            "/apis/apps/v1/daemonsets": [each for snapshot in self._snapshots for each in snapshot.daemon_sets],
            "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases": [],
            "/apis/policy/v1/poddisruptionbudgets": [],
            "/apis/resource.k8s.io/v1/resourceslices": [],
        }

    def unlisted(self, path):
        fixed = {
            "/version": {"gitVersion": f"v{VERSION}"},
            "/apis": {"kind": "APIGroupList", "groups": []},
            "/api/v1/namespaces/kube-system/configmaps/kube-root-ca.crt": {
                "data": {"ca.crt": certificate("kubernetes")}
            },
        }
        return fixed.get(path) or next(filter(None, (each.fetch(path) for each in self._snapshots)), None)
