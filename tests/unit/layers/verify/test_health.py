"""site.yml and status have one definition of a node that works."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import store
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes.makers import NVIDIA
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.verify import health
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status import record
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status.cluster import Cluster
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet

from tests.unit.clusters import assert_refused, cluster, host_plan, node, plan, plugin_pod, proven_with
from tests.unit.hosts import DRIVER, card, cuda_init, gpu, serving
from tests.unit.sharing import UNLABELLED, converged, sharing

NO_UVM = {"driver__modules": ["nvidia"], "driver__cuda": None}
FAULTS = {
    "hmm": ({"driver__cuda": cuda_init(3)}, "cuda", "CUDA_ERROR_NOT_INITIALIZED (3)", "uvm_disable_hmm=1"),
    "a new error": ({"driver__cuda": cuda_init(998, "CUDA_ERROR_NEW")}, "cuda", "CUDA_ERROR_NEW (998)", "dmesg"),
    "empty library": ({"driver__cuda": {"unloadable": "file too short"}}, "cuda", "file too short", "reinstall"),
    "hangs": ({"driver__cuda": {"unanswered": "it gave no answer in 20 s"}}, "cuda", "no answer", "dmesg"),
    "needs a reset": ({"driver__smi__gpus": [gpu(needs_reset=True)]}, "cuda", "at 01 needs a reset", "Reboot"),
    "no licence": ({"driver__smi__unlicensed": "Unlicensed (Restricted)"}, "cuda", "no licence", "nvidia-gridd"),
    "prohibited": ({"driver__smi__gpus": [gpu(compute_mode="Prohibited")]}, "cuda", "Prohibited", "=DEFAULT"),
    "off the bus": ({"cards": [{**card(driver="nvidia"), "lost": True}]}, "pci", "off the bus", "Power"),
}
faults = pytest.mark.parametrize(("facts", "layer", "evidence", "fix"), FAULTS.values(), ids=FAULTS)


def status(host, where=None):
    where = where or cluster(node())
    return record.build("gpu1", host, plan(host, where), Cluster(where.snapshot, [plugin_pod()]), None)


def job(name, variables, **facts):
    return fleet.plan([serving(variables=variables, **facts)], [], cluster(node()), job_name=name)["hosts"]["gpu1"]


def remembering(count):
    item = node()
    item["metadata"]["annotations"] |= proven_with(count) if count else {marks.CARDS: None}
    return cluster(item)


@faults
def test_what_status_calls_broken_no_playbook_calls_fine(facts, layer, evidence, fix):
    fault = status(serving(**facts))["fault"]
    assert (fault["layer"], evidence in fault["evidence"], fix in fault["fix"]) == (layer, True, True)
    for result in (
        plan(serving(**facts)),
        host_plan(serving(**facts)),
        job("upgrade_driver", {"gpu_driver_version": DRIVER}, **facts),
        job("switch_class", {"gpu_new_class": "time_slicing"}, **facts),
        job("maintenance", {"gpu_maintenance": "back"}, **facts),
    ):
        # For a sick card, site.yml and upgrade_driver.yml fail that host alone, and at their end.
        failures = [*result["refusals"], result["job"].get("sick", "")]
        assert_refused({"refusals": failures}, f"broken at {layer}", evidence, fix)


@faults
def test_a_broken_node_can_be_taken_out_and_rebooted(facts, layer, evidence, fix):
    reboot = {"gpu_maintenance": "back", "gpu_maintenance_reboot": True, "gpu_allow_reboot": True}
    assert job("maintenance", {"gpu_maintenance": "out"}, **facts)["refusals"] == []
    result = job("maintenance", reboot, **facts)
    assert (result["refusals"], result["verify"]["steps"]) == ([], ["prove"])


def test_another_driver_may_mend_cuda():
    assert job("upgrade_driver", {"gpu_driver_version": "580.178.04"}, driver__cuda=cuda_init(3))["refusals"] == []


def test_a_missing_module_is_loaded_and_the_node_proven_with_no_drain():
    assert "nvidia_uvm is not loaded" in status(serving(**NO_UVM))["fault"]["evidence"]
    result = plan(serving(**NO_UVM))
    assert (result["refusals"], result["nvidia_driver"]["steps"]) == ([], ["load"])
    assert (result["verify"]["steps"], result["service"]["drain"]) == (["prove"], False)


def test_mig_mode_with_no_instances_is_left_to_the_layout():
    def faults_with(**mig):
        host = serving(driver__cuda=cuda_init(100), driver__smi__gpus=[gpu(**mig)])
        return list(health.of_cards(host, NVIDIA, None, None))

    assert not faults_with(mig=True, devices=[])
    assert faults_with(mig=True, devices=["1g.5gb"]) and faults_with()


@pytest.mark.parametrize(("name", "mended"), [("time_slicing", True), ("gpushare", True), ("mps", 0), ("exclusive", 0)])
def test_exclusive_compute_mode_is_a_fault_only_where_pods_need_contexts_side_by_side(name, mended):
    host = sharing(name, driver__smi__gpus=[gpu(compute_mode="Exclusive_Process")])
    where = converged(sharing(name))
    result = plan(host, where)
    assert (result["refusals"], result["job"]["steps"]) == ([], ["compute_mode"] * mended)
    assert (status(host, where)["state"] == "broken") == mended


def test_fewer_cards_than_were_proven_are_red_until_accepted():
    assert status(serving(), remembering(2))["fault"]["layer"] == "pci"
    assert_refused(plan(serving(), remembering(2)), "has 1 NVIDIA card", "proven with 2", "gpu_expected_cards=1")
    result = plan(serving(variables={"gpu_expected_cards": "1"}), remembering(2))
    assert (result["refusals"], result["verify"]["steps"], result["verify"]["cards"]) == ([], ["count"], {"NVIDIA": 1})
    assert_refused(host_plan(serving(variables={"gpu_expected_cards": 8})), "gpu_expected_cards is 8")


def test_a_node_of_an_earlier_release_is_counted_and_a_further_card_is_proven():
    assert plan(serving(), remembering(None))["verify"]["steps"] == ["count"]
    assert status(serving(), remembering(None))["state"] == "ok"
    assert plan(sharing("exclusive", memory=[15360] * 2), remembering(1))["verify"]["steps"] == ["prove"]


def test_each_makers_count_is_its_own():
    patch = marks.cards_patch(node(), {"Intel": 2})
    assert marks.proven_cards(patch) == {"NVIDIA": 1, "Intel": 2}
    assert marks.cards_patch(patch, {"Intel": 2}) == {}


@pytest.mark.parametrize(
    ("ours", "active", "ready", "kubeadm", "verify"),
    [
        (True, False, True, ["restart"], ["prove"]),
        (True, True, False, [], ["wait"]),
        (True, True, True, [], []),
        (False, False, False, [], []),
    ],
)
def test_a_plain_worker_is_looked_after_only_if_we_joined_it(ours, active, ready, kubeadm, verify):
    records = {store.JOIN_RECORD: '{"format": 1}'} if ours else {}
    host = serving(variables={"gpu_class": ""}, own_files=records, kubelet__active=active)
    result = plan(host, cluster(node(ready=ready, **UNLABELLED)))
    assert (result["refusals"], result["kubeadm"]["steps"], result["verify"]["steps"]) == ([], kubeadm, verify)


@pytest.mark.parametrize(
    ("spec", "facts", "why"),
    [
        ({"renumbered": ["nvidia-uvm"]}, {}, "has an old major number for nvidia-uvm"),
        ({}, NO_UVM, "may change as the modules load"),
    ],
)
def test_a_cdi_spec_follows_the_devices_numbers(spec, facts, why):
    sound = {"driver": DRIVER, "schema": "0.7.0", "numbered": True, "renumbered": []}
    assert status(serving(toolkit__cdi={"/etc/cdi/a.yaml": sound}))["state"] == "ok"
    result = status(serving(toolkit__cdi={"/etc/cdi/a.yaml": {**sound, **spec}}, **facts))
    assert result["state"] != "ok" and any(why in text for text in result["drift"])


def test_outside_kubernetes_a_card_may_be_barred_on_purpose_and_nvidia_uvm_comes_on_demand():
    barred = serving(variables={"gpu_class": ""}, driver__smi__gpus=[gpu(compute_mode="Prohibited")])
    assert host_plan(barred)["refusals"] == []
    plain = serving(variables={"gpu_class": ""}, **NO_UVM)
    where = cluster(node(**UNLABELLED, status__allocatable={}))
    assert record.build("gpu1", plain, plan(plain, where), Cluster(where.snapshot, []), None)["state"] == "ok"
