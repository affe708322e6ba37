"""Time-slicing and MPS with differing replicas, from our manifests and from a chart, and an adopted Volcano."""

import json

import pytest

from tests.scenarios.harness.cluster import example_runs, get, kubectl, offers
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1", "gpu2", "gpu3", "volc1")
SHARED = "nvidia.com/gpu.shared"
VALUES = {"resources": {"requests": {"cpu": "7m"}}}
NODES = (
    "gpu1 gpu_class=time_slicing gpu_replicas=3",
    "gpu2 gpu_class=mps gpu_replicas=2",
    "gpu3 gpu_class=time_slicing",
)
VOLCANO = ("-n", "volcano-system", "configmap", "volcano-scheduler-configmap")


def test_each_node_offers_its_own_replicas_and_the_chart_lands_only_on_its_class(fleet):
    (fleet.folder / "host_vars").mkdir()
    helm = {"gpu_device_plugin_method": "helm", "gpu_device_plugin_values": VALUES}
    (fleet.folder / "host_vars/gpu2.json").write_text(json.dumps(helm))
    fleet.inventory("cp1", *NODES, "volc1 gpu_class=volcano")
    fleet.refuses(["cp1"], gpu_device_plugin_chart_version="9.9.9").says(
        "Helm failed on the chart nvidia-device-plugin"
    )
    fleet.succeeds()
    assert [offers(node) for node in ("gpu1", "gpu2", "gpu-03.lab.test")] == [{SHARED: 6}, {SHARED: 2}, {SHARED: 4}]
    pods = get("pods", "-n", "kube-system", "-l", "app.kubernetes.io/instance=gpufleet-mps-2")["items"]
    assert [(pod["spec"]["nodeName"], pod["spec"]["containers"][-1]["resources"]) for pod in pods] == [
        ("gpu2", VALUES["resources"])
    ] * 2
    example_runs("mps", "gpu2")
    fleet.changes_nothing(HOSTS)


def test_other_replicas_need_consent_and_so_does_another_class(fleet):
    fleet.refuses(["gpu1"], "--limit", "gpu1", gpu_class="mps").says("from time_slicing to mps", "gpu_allow_drain=true")
    fleet.refuses(["gpu1"], "--limit", "gpu1", gpu_replicas=5).says("gpu_allow_drain=true")
    fleet.succeeds("--limit", "gpu1", playbook="playbooks/time_slicing.yml", gpu_replicas=5, gpu_allow_drain=True)
    assert offers("gpu1") == {SHARED: 10}
    kubectl("cordon", "gpu-03.lab.test")
    example_runs("time_slicing", "gpu1")


def test_other_values_upgrade_the_release(fleet):
    values = {"resources": {"requests": {"cpu": "9m"}}}
    fleet.succeeds("--limit", "gpu2", gpu_device_plugin_values=values, gpu_allow_drain=True).says(COMPUTED)
    assert (
        kubectl("get", "pods", "-n", "kube-system", "-l", "gpufleet/plugin=mps-2", "-o", "yaml").count("cpu: 7m") == 0
    )
    assert shell("gpu2", "findmnt --noheadings --output FSTYPE /run/nvidia/mps/shm").split()[-1] == "tmpfs"


def test_a_volcano_that_is_there_keeps_the_rest_of_its_config(fleet):
    own = "# The batch team's.\nactions: enqueue, allocate\ntiers:\n- plugins:\n  - name: gang\n  - name: predicates\n"
    kubectl("patch", *VOLCANO, "--patch", json.dumps({"data": {"volcano-scheduler.conf": own}}))
    fleet.succeeds("--limit", "volc1", playbook="playbooks/volcano.yml").says("turn GPU sharing on in Volcano 1.15.1")
    merged = get(*VOLCANO)["data"]["volcano-scheduler.conf"]
    assert merged.startswith(own)
    assert "deviceshare.GPUSharingEnable: true" in merged
    example_runs("volcano", "volc1")
