"""The real kubeadm names the same images for a new cluster as mirror_list.yml does."""

import json
import platform

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime import planner as runtime
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import config as kubeadm
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import new_cluster
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.mirror_list import images

from lab import layout, programs
from lab.system import run
from tests.unit.hosts import bare

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="THE REAL KUBEADM NEEDS x86-64")
OWN = {"dns": {"imageRepository": "m/dns", "imageTag": "v9"}, "etcd": {"local": {"imageTag": "3.5.16-0"}}}


@pytest.mark.parametrize("variables", [{}, {"gpu_image_registry": "m:5000/k"}, {"gpu_kubeadm_cluster_config": OWN}])
def test_kubeadm_agrees(variables, tmp_path):
    host = bare(variables={**variables, "gpu_kubeadm_pod_network": "none", "gpu_kubeadm_version": layout.KUBERNETES})
    new = new_cluster.target([host.name], [host.name], {host.name: host}, {})
    config = {"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "ClusterConfiguration"}
    path = tmp_path / "kubeadm.yaml"
    path.write_text(json.dumps(config | kubeadm.cluster_configuration(host.settings, new.version)))
    theirs = run(programs.kubernetes() / "bin/kubeadm", "config", "images", "list", "--config", path).split()
    assert {*images.of_new_cluster(host.settings, new.version), runtime.pause_image(new)} == set(theirs)
