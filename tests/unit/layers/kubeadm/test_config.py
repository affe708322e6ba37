"""The files that kubeadm is given."""

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import config as kubeadm

from tests.unit.hosts import settings_of

PLAN = {"version": "1.34.3", "node": "gpu1", "taints": [marks.UNPROVEN], "ignore": ["Mem"], "address": "192.0.2.10"}
PLAN |= {"cri_socket": "unix:///run/containerd/containerd.sock", "kubelet_flags": {}}


def init(plan=PLAN, **variables):
    return {item["kind"]: item for item in yaml.safe_load_all(kubeadm.init(settings_of(**variables), plan, "a.b"))}


@pytest.mark.parametrize(
    ("version", "api", "flags"),
    [
        ("1.30.14", "v1beta3", {"node-ip": "192.0.2.10"}),
        ("1.31.0", "v1beta4", [{"name": "node-ip", "value": "192.0.2.10"}]),
    ],
)
def test_dialect_follows_the_version(version, api, flags):
    plan = {**PLAN, "version": version}
    documents = init(plan)
    join = yaml.safe_load(kubeadm.join(plan, "192.0.2.10", ("cp1", 6443), [], "a.b"))
    assert documents["ClusterConfiguration"]["kubernetesVersion"] == f"v{version}"
    for document in (documents["InitConfiguration"], join):
        assert document["apiVersion"] == f"kubeadm.k8s.io/{api}"
        assert document["nodeRegistration"] == {
            "name": "gpu1",
            "criSocket": "unix:///run/containerd/containerd.sock",
            "taints": [marks.UNPROVEN],
            "kubeletExtraArgs": flags,
            "ignorePreflightErrors": ["Mem"],
        }


def test_users_settings_are_merged_in():
    documents = init(
        gpu_kubeadm_cluster_config={"networking": {"dnsDomain": "k.example"}},
        gpu_kubeadm_kubelet_config={"maxPods": 50},
        gpu_image_registry="registry.example",
    )
    cluster, kubelet = documents["ClusterConfiguration"], documents["KubeletConfiguration"]
    assert cluster["networking"] == {
        "dnsDomain": "k.example",
        "podSubnet": "10.244.0.0/16",
        "serviceSubnet": "10.96.0.0/12",
    }
    assert cluster["imageRepository"] == "registry.example"
    assert (kubelet["maxPods"], kubelet["cgroupDriver"]) == (50, "systemd")


def test_no_taints_is_an_empty_list_so_that_kubeadm_adds_none():
    assert init({**PLAN, "taints": []})["InitConfiguration"]["nodeRegistration"]["taints"] == []


@pytest.mark.parametrize(("host", "endpoint"), [("cp1", "cp1:6443"), ("2001:db8::1", "[2001:db8::1]:6443")])
def test_join_pins_the_ca(host, endpoint):
    discovery = yaml.safe_load(kubeadm.join(PLAN, "192.0.2.10", (host, 6443), ["sha256:1"], "a.b"))["discovery"]
    assert discovery == {
        "bootstrapToken": {"apiServerEndpoint": endpoint, "token": "a.b", "caCertHashes": ["sha256:1"]}
    }
