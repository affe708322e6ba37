"""A cluster whose pod network the operator installs, in the steps of the how-to page."""

import json

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import flannel
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import settings

from tests.scenarios.harness.cluster import example_runs, get, kubectl
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import SETTINGS

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1")
INVENTORY = ("cp1", "gpu1 gpu_class=exclusive")
OWN_NETWORK = {"gpu_kubeadm_pod_network": "none"}


def test_the_tags_create_a_control_plane_and_wait_for_no_network(fleet):
    fleet.succeeds("--limit", "cp1", "--tags", "container_runtime,kubeadm", **OWN_NETWORK).says("NOT READY")
    assert [each["metadata"]["name"] for each in get("daemonsets", "-A")["items"]] == ["kube-proxy"]


def test_with_the_operators_network_a_whole_run_finishes_the_cluster(fleet):
    """The lab's one network is its stand-in for Flannel."""
    objects = flannel.objects(settings.read(SETTINGS.get)[0], "10.244.0.0/16")
    kubectl("apply", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    assert "Flannel" not in fleet.succeeds(**OWN_NETWORK).says(COMPUTED).output
    example_runs("exclusive", "gpu1")
