"""Damaged records, odd inventories, a controller that is killed, and a machine that replaces a dead one."""

import os
import signal
import subprocess

import pytest

from tests.scenarios.harness.cluster import (
    deploy,
    example,
    example_runs,
    get,
    kubectl,
    offers,
    out_of_service,
    protected,
    reaches,
    taints,
)
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import eventually, lab, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1", "gpu2")
NODES = ("gpu1 gpu_class=exclusive", "gpu2 gpu_class=gpushare")
INVENTORY = ("cp1", *NODES)
RECORDS = "/var/lib/gpufleet"


def test_a_control_plane_that_is_added_to_the_workers_takes_workloads(fleet):
    fleet.succeeds().says(COMPUTED)
    assert taints(get("node", "cp1")) == ["node-role.kubernetes.io/control-plane"]
    fleet.inventory("cp1", "cp1", *NODES).succeeds("--limit", "cp1").says("let this control plane take workloads")
    assert taints(get("node", "cp1")) == []


def test_a_host_with_a_class_in_a_misspelt_group_is_not_passed_over(fleet):
    fleet.inventory("cp1", NODES[0], "[kube_nodes]", NODES[1], "[bastion]", "plain1")
    fleet.fails().says("would be left out: gpu2 (in kube_nodes).")
    fleet.fails(gpu_class="mps").says("would be left out: gpu2 (in kube_nodes).")
    fleet.succeeds("--limit", "gpu1")
    fleet.inventory(*INVENTORY)


def test_a_damaged_annotation_names_its_node_and_stops_no_other(fleet):
    kubectl("annotate", "node", "gpu2", "gpufleet/out={")
    fleet.refuses(["gpu2"]).says("gpu2: The annotation gpufleet/out of the node gpu2 is damaged")
    fleet.succeeds("--limit", "gpu1", gpu_node_labels="team=ml")
    found = fleet.status(gpu_node_labels="team=ml")[1]
    kubectl("annotate", "node", "gpu2", "gpufleet/out-")
    assert (found["gpu1"]["state"], found["gpu2"]["state"]) == ("ok", "drift")


def test_a_damaged_file_is_named_with_its_host_and_stops_no_other(fleet):
    shell("cp1", f"cp {RECORDS}/cluster.json /root; truncate -s 20 {RECORDS}/cluster.json")
    shell("gpu2", f"cp {RECORDS}/driver.json /root; echo null > {RECORDS}/driver.json")
    outcome = fleet.refuses(["cp1", "gpu2"])
    outcome.says(f"{RECORDS}/cluster.json on cp1 is damaged", f"{RECORDS}/driver.json on gpu2 is damaged")
    assert "sudo" not in outcome.output
    fleet.succeeds("--limit", "gpu1")
    shell("cp1", f"mv /root/cluster.json {RECORDS}")
    shell("gpu2", f"mv /root/driver.json {RECORDS}")


def test_roles_run_under_a_condition_that_skips_some_hosts(fleet):
    roles = [
        {"role": f"gpufleet.k8s.{name}", "when": f"inventory_hostname == '{host}'"}
        for name, host in (("nvidia_driver", "gpu1"), ("container_toolkit", "gpu2"), ("preflight", "gpu2"))
    ]
    outcome = fleet.changes_nothing(["gpu1", "gpu2"], playbook=str(fleet.playbook("all", *roles)))
    assert outcome.output.count("Nothing to do on 1 host.") == 3


def test_no_key_outlives_a_controller_that_is_killed_in_a_drain(fleet, tmp_path):
    deploy("web", "gpu1", 0)
    folders = {"TMPDIR": str(tmp_path), "ANSIBLE_LOCAL_TEMP": str(tmp_path)}
    with protected("web"):
        process, outcome = fleet.start("--limit", "gpu1", playbook="maintenance", gpu_maintenance="out", env=folders)
        eventually(lambda: get("node", "gpu1")["spec"].get("unschedulable"))
        workers = subprocess.check_output(["pgrep", "-P", str(process.pid)]).split()
        for pid in [process.pid, *map(int, workers)]:
            os.kill(pid, signal.SIGKILL)
        assert outcome().code == -signal.SIGKILL
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files
    assert [path for path in files if b"PRIVATE KEY" in path.read_bytes()] == []
    fleet.succeeds("--limit", "gpu1", playbook="maintenance", gpu_maintenance="back")


def test_a_blank_machine_takes_over_a_dead_ones_node_in_one_run_and_starts_none_of_its_pods(fleet):
    tenant = example("gpushare", sleep=True, tolerations=[{"operator": "Exists", "effect": "NoExecute"}])
    reaches(tenant, "Running")
    kubectl("label", "node", "gpu2", "rack=a1")
    lab("down", "gpu2")
    eventually(lambda: "node.kubernetes.io/unreachable" in taints(get("node", "gpu2")))
    kubectl("annotate", "--overwrite", "node", "gpu2", 'gpufleet/cards={"format": 1, "counts": {"NVIDIA": 8}}')
    lab("up", "gpu2")
    outcome = fleet.succeeds("--limit", "gpu2", gpu_class="time_slicing")
    outcome.says("taking over its old Node", "The old Node had 8 card(s), and this machine has 1", COMPUTED)
    assert tenant not in shell("gpu2", "ls /var/log/pods; journalctl -u containerd") + kubectl("get", "pods")
    assert (out_of_service("gpu2"), offers("gpu2")) == (None, {"nvidia.com/gpu.shared": 4})
    assert get("node", "gpu2")["metadata"]["labels"]["rack"] == "a1"
    example_runs("time_slicing", "gpu2")
