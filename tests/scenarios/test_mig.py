"""MIG's layouts through a change, a reboot, a new driver and the way out, with dcgm-exporter holding the cards."""

import re

import pytest

from tests.scenarios.harness.cluster import example, example_runs, get, held, kubectl, offers, ours, reaches
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import eventually, reboot, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu2")
INVENTORY = ("cp1", "gpu2 gpu_class=mig")
SMALL, HALF = "nvidia.com/mig-1g.5gb", "nvidia.com/mig-3g.20gb"
NODE = ("--limit", "gpu2")
OUR_FILES = "find /etc/systemd /var/lib/gpufleet -name '*layout*'"


def devices():
    return sorted(re.findall(r"MIG (\S+)", shell("gpu2", "nvidia-smi -L")))


def exporters():
    pods = get("pods", "-n", "kube-system", "-l", "gpufleet/plugin")["items"]
    return [pod for pod in pods if "metrics" in pod["metadata"]["name"]]


def scraped():
    (pod,) = exporters()
    return kubectl("get", "--raw", f"/api/v1/namespaces/kube-system/pods/{pod['metadata']['name']}:9400/proxy/metrics")


def test_a_layout_is_checked_against_the_card_before_it_has_a_driver(fleet):
    fleet.refuses(HOSTS, gpu_mig_layout="2x4g.20gb").says("has no room for 4g.20gb, 4g.20gb")


def test_a_bare_host_is_split_and_serves(fleet):
    first = {"gpu_mig_layout": "4x1g.5gb, 3g.20gb", "gpu_metrics": True, "gpu_driver_version": "570.211.01"}
    fleet.succeeds(playbook="mig", **first).says("MIG 1g.5gb, held to 4864 MiB")
    assert offers("gpu2") == {SMALL: 4, HALF: 1}
    assert {f"{SMALL}.count": "4", f"{HALF}.memory": "19968"}.items() <= get("node", "gpu2")["metadata"][
        "labels"
    ].items()
    example_runs("mig", "gpu2", "MIG-")
    assert "DCGM_FI_DEV" in scraped()
    fleet.changes_nothing(HOSTS, **first)
    fleet.changes_nothing(HOSTS)
    name = example("mig", sleep=True)
    reaches(name, "Running")
    assert held(fleet.status()[1]["gpu2"]) == [("all", SMALL, 1, 4), ("all", HALF, 0, 1)]
    kubectl("delete", "pod", name)


def test_another_layout_needs_a_drain(fleet):
    fleet.refuses(HOSTS, gpu_mig_layout="2x3g.20gb").says("split the cards anew", "gpu_allow_drain")
    fleet.succeeds(gpu_mig_layout="2x3g.20gb", gpu_allow_drain=True).says("MIG 3g.20gb, held to")
    assert (offers("gpu2"), devices()) == ({HALF: 2}, ["3g.20gb"] * 2)


def test_the_host_restores_it_at_boot_by_itself(fleet):
    shell("gpu2", "rm -r /var/lib/lab-mig")  # the mode too is lost, from Hopper on
    reboot("gpu2")
    assert devices() == ["3g.20gb"] * 2
    eventually(lambda: fleet.status()[1]["gpu2"]["state"] == "ok")


def test_a_reset_parks_the_exporter_and_splits_the_card_again(fleet):
    before = devices()
    shell("gpu2", "echo xid-119 >> /etc/lab/faults")
    fleet.succeeds(playbook="health", gpu_health_action="repair", gpu_allow_drain=True, gpu_burn_in_seconds=2)
    assert (devices(), len(exporters())) == (before, 1)


def test_a_new_driver_parks_the_exporter_and_keeps_the_layout(fleet):
    before = exporters()[0]["metadata"]["uid"]
    change = {"gpu_driver_version": "580.178.04", "gpu_mig_layout": "7g.40gb", "gpu_metrics": False}
    fleet.succeeds(playbook="upgrade_driver", **change).says("MIG 3g.20gb, held to")
    assert (devices(), exporters()[0]["metadata"]["uid"] == before) == (["3g.20gb"] * 2, False)


def test_a_mode_that_stays_pending_fails_the_run_and_the_next_leaves_nothing(fleet):
    switch = {"playbook": "switch_class", "gpu_new_class": "time_slicing"}
    shell("gpu2", "echo no-reset >> /etc/lab/faults")
    fleet.fails(*NODE, **switch).says("did not take their layout", "Reboot the host")
    shell("gpu2", "sed -i /no-reset/d /etc/lab/faults")
    fleet.succeeds(*NODE, **switch).says(COMPUTED)
    assert (offers("gpu2"), devices()) == ({"nvidia.com/gpu.shared": 4}, [])
    assert shell("gpu2", "nvidia-smi --query-gpu=mig.mode.current --format=csv,noheader") == "Disabled\n"
    assert shell("gpu2", OUR_FILES) == ""
    assert "# resources: nvidia.com/gpu.shared" in scraped()
    fleet.succeeds(*NODE, gpu_class="time_slicing", gpu_metrics=False, gpu_remove_classes="mig")
    eventually(lambda: not exporters())
    assert not [name for name in ours() if "mig" in name]


def test_a_switch_in_that_fails_can_be_backed_out_of(fleet):
    shell("gpu2", "echo no-reset >> /etc/lab/faults")
    fleet.fails(*NODE, playbook="switch_class", gpu_new_class="mig", gpu_mig_layout="7x1g.5gb").says("Reboot the host")
    shell("gpu2", "sed -i /no-reset/d /etc/lab/faults")
    fleet.succeeds(*NODE, gpu_class="time_slicing").says("no longer have the cards split", COMPUTED)
    assert shell("gpu2", OUR_FILES) == ""


def test_a_serving_node_is_switched_in_and_removed(fleet):
    fleet.succeeds(*NODE, playbook="switch_class", gpu_new_class="mig", gpu_mig_layout="7x1g.5gb")
    assert offers("gpu2") == {SMALL: 7}
    fleet.succeeds(*NODE, playbook="remove_node", gpu_confirm="gpu2")
    assert (devices(), shell("gpu2", OUR_FILES)) == ([], "")
