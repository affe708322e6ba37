"""A Node stays Ready for most of a minute after its kubelet has gone, and a quick reboot takes less than that."""

import json

import pytest

from tests.scenarios.harness.cluster import get, out_of_service
from tests.scenarios.harness.hosts import boot_id, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "cp2", "cp3", "plain1")
INVENTORY = ("cp1\ncp2\ncp3", "plain1")
REBOOT = {"gpu_maintenance_reboot": True, "gpu_allow_reboot": True}
BACK = {"playbook": "maintenance", "gpu_maintenance": "back"}
ETCD = "/etc/kubernetes/manifests/etcd.yaml"


def patch(fleet, commands):
    tasks = fleet.folder / "patch.yml"
    tasks.write_text(json.dumps([{"ansible.builtin.shell": commands}]))
    return {"playbook": "maintenance", "gpu_maintenance_tasks": str(tasks), "gpu_proof_timeout": 20}


def test_a_node_is_opened_on_the_word_of_the_kubelet_that_runs_now(fleet):
    fleet.succeeds(gpu_kubeadm_control_plane_endpoint="10.213.77.1:6443")
    before = {host: boot_id(host) for host in ("cp1", "plain1")}
    fleet.succeeds("--limit=cp1,plain1", **BACK, **REBOOT)
    for host, old in before.items():
        assert old != boot_id(host) == get("node", host)["status"]["nodeInfo"]["bootID"]
        assert out_of_service(host) is None


@pytest.mark.parametrize(("variables", "cause"), [(REBOOT, "has not reported since"), ({}, "sends no heartbeat")])
def test_a_worker_whose_kubelet_does_not_come_back_stays_out(fleet, variables, cause):
    breaks = "mv /var/lib/kubelet/config.yaml /root/; systemctl restart kubelet"
    try:
        fleet.fails("--limit=plain1", **patch(fleet, breaks), **variables).says(cause)
        assert out_of_service("plain1")
    finally:
        shell("plain1", "mv /root/config.yaml /var/lib/kubelet/; systemctl restart kubelet")
    fleet.succeeds("--limit=plain1", **BACK)
    assert out_of_service("plain1") is None


def test_no_second_control_plane_is_rebooted_while_the_first_has_no_etcd(fleet):
    before, breaks = boot_id("cp3"), f"sed -i s/--data-dir/--no-such-flag/ {ETCD}"
    fleet.fails("--limit=cp2,cp3", **patch(fleet, breaks), **REBOOT).says("The control plane does not work")
    assert (boot_id("cp3"), bool(out_of_service("cp2")), out_of_service("cp3")) == (before, True, None)
    fleet.fails("--limit=cp3", **BACK, **REBOOT, gpu_max_unavailable=2).says("would cost etcd its quorum")
    assert (boot_id("cp3"), out_of_service("cp3")) == (before, None)
    shell("cp2", f"sed -i s/--no-such-flag/--data-dir/ {ETCD}; systemctl restart kubelet")
    fleet.succeeds("--limit=cp2", **BACK)
    assert out_of_service("cp2") is None
