"""A control plane with a class is a whole cluster, which no other cluster's run may take."""

import pytest

from tests.scenarios.harness.cluster import get, taints
from tests.scenarios.harness.hosts import shell

pytestmark = pytest.mark.long

HOSTS = ("box", "cp1")


def test_an_installer_that_exits_0_without_dkms_is_not_believed(fleet):
    shell("box", "echo no-dkms >> /etc/lab/faults")
    fleet.inventory("box gpu_class=Exclusive").fails().says("reported success, but dkms status does not show")
    shell("box", "sed -i /no-dkms/d /etc/lab/faults")


def test_an_init_that_failed_midway_is_finished(fleet):
    bad = {"etcd": {"local": {"imageTag": "3.5.16-0", "extraArgs": [{"name": "no-such-flag", "value": "1"}]}}}
    fleet.fails(gpu_kubeadm_cluster_config=bad, gpu_kubeadm_timeout=30).says("kubeadm init", "Nothing was reset")
    fleet.succeeds().says("finish creating a Kubernetes 1.34.3 cluster", "computed the right answer on NVIDIA L4")


def test_the_box_serves_and_a_second_run_changes_nothing(fleet):
    (node,) = get("nodes", host="box")["items"]
    assert node["status"]["allocatable"]["nvidia.com/gpu"] == "1"
    assert taints(node) == []
    assert "nvidia/580.178.04" in shell("box", "dkms status")
    assert fleet.succeeds().changed["box"] == 0


def test_each_role_runs_alone(fleet):
    roles = ["preflight", "nvidia_driver", "container_toolkit", "container_runtime", "kubeadm", "device_plugin"]
    labelled = {"role": "gpufleet.k8s.node_class", "vars": {"gpu_node_labels": {"rack": "7"}}}
    playbook = fleet.playbook(
        "box", *(f"gpufleet.k8s.{role}" for role in roles), labelled, "gpufleet.k8s.verify", "gpufleet.k8s.report"
    )
    assert fleet.succeeds(playbook=playbook).says("nvidia.com/gpu: 1").changed["box"] == 1
    assert get("node", "box", host="box")["metadata"]["labels"]["rack"] == "7"


def test_a_host_of_another_cluster_is_refused(fleet):
    fleet.inventory("cp1", "box gpu_class=exclusive")
    fleet.refuses(HOSTS).says("box already belongs to a cluster", "never done for you")
    fleet.inventory("cp1").succeeds()
    fleet.inventory("cp1", "box gpu_class=exclusive")
    fleet.refuses(HOSTS).says("box: This host belongs to another cluster", "never done for you")
    assert get("node", "box", host="box")["status"]["allocatable"]["nvidia.com/gpu"] == "1"
