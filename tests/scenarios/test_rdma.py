"""gpu_rdma, on a host with two simulated adapters."""

import json

import pytest

from tests.scenarios.harness.cluster import deploy, gpu_pod, kubectl, offers, ours, reaches, running
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import ROOT, eventually, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "ib1")
INVENTORY = ("cp1", "ib1 gpu_class=exclusive")
GPU, RDMA = "nvidia.com/gpu", "rdma/rdma_shared_device_a"
OPENED = "opened 2 RDMA adapters, with unlimited locked memory"


def set_port(number, name, value):
    shell("ib1", f"echo '{value}' | tee /sys/bus/pci/devices/*/infiniband/mlx5_{number}/ports/1/{name}")


def test_a_node_that_serves_gets_it_with_consent(fleet):
    fleet.succeeds()
    deploy("train", "ib1", 1)
    fleet.refuses(HOSTS, gpu_rdma=True).says("limit on locked memory", "gpu_allow_drain=true")
    fleet.succeeds(gpu_rdma=True, gpu_allow_drain=True).says("by DMA-BUF", COMPUTED, OPENED)
    assert offers("ib1") == {GPU: 2, RDMA: 256}
    fleet.changes_nothing(HOSTS)


def test_a_pod_that_asks_for_both_gets_both(fleet):
    pod = {"apiVersion": "v1", "kind": "Pod", **gpu_pod("both", "ib1", 1)}
    pod["spec"]["restartPolicy"] = "Never"
    pod["spec"]["containers"][0]["resources"]["limits"][RDMA] = 1
    pod["spec"]["containers"][0]["command"] = ["sh", "-c", "ulimit -l; nvidia-smi -L; ls /dev/infiniband"]
    kubectl("create", "-f", "-", stdin=json.dumps(pod))
    reaches("both", "Succeeded")
    log = kubectl("logs", "both")
    assert (log.split()[0], log.count("GPU-"), log.count("uverbs")) == ("unlimited", 1, 2)


def test_the_api_server_takes_the_nccl_example(fleet):
    text = (ROOT / "examples/rdma/nccl-test.yml").read_text()
    assert kubectl("create", "--dry-run=server", "-f", "-", stdin=text).count("created") == 3


def test_it_comes_back_after_a_reboot(fleet):
    rebooted = fleet.succeeds(
        "--limit=ib1",
        playbook="maintenance",
        gpu_maintenance="back",
        gpu_maintenance_reboot=True,
        gpu_allow_reboot=True,
    )
    rebooted.says(OPENED)
    fleet.changes_nothing(HOSTS, gpu_rdma=True)


def test_status_names_a_slow_port_and_a_dead_fabric_is_not_green(fleet):
    set_port(1, "rate", "200 Gb/sec (2X NDR)")
    outcome, nodes = fleet.status()
    outcome.says("mlx5_1/1 at 0000:5f:00.0 runs at 200 Gb/s, and its peers at 400")
    assert nodes["ib1"]["state"] == "ok"
    for number in (0, 1):
        set_port(number, "state", "2: INIT")
    assert fleet.status()[1]["ib1"]["fault"]["layer"] == "rdma"
    fleet.fails(gpu_proof_timeout=5).says("no InfiniBand port is active", "waiting for a subnet manager")


def test_it_is_turned_off_under_a_running_job(fleet):
    eventually(lambda: running("train"))
    job = running("train")
    fleet.succeeds(gpu_rdma=False)
    eventually(lambda: offers("ib1") == {GPU: 2})
    assert shell("ib1", "find /etc -name 'gpufleet-rdma*' -o -name 'gpufleet-memlock*'") == ""
    assert ([name for name in ours() if "rdma" in name], running("train")) == ([], job)
    fleet.changes_nothing(HOSTS)
