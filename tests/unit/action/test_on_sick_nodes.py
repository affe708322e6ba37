"""The actions that close a sick node and bring it back."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks, quarantine

from tests.unit.action.task import Task, observation
from tests.unit.cluster.fake_api import NODE, workload
from tests.unit.clusters import plan
from tests.unit.hosts import ADDRESS, bare, logged, serving

SICK = serving(health__events=[logged(119)])
WANTED = {"reason": "Xid119", "message": "Xid 119", "findings": [f"{ADDRESS} Xid119"]}


@pytest.fixture
def closed(api):
    api.store(f"{NODE}/status", {})
    api.add_pod(workload(gpus=1))
    assert Task(SICK, api=api).succeeds("quarantine", node="gpu1", quarantine=WANTED)["changed"]
    return api


def test_a_quarantine_closes_the_node_says_why_and_evicts_nothing(closed):
    (condition,), (event,) = closed.objects[f"{NODE}/status"]["status"]["conditions"], closed.created
    assert quarantine.is_closed_for(closed.objects[NODE], WANTED) and "train" in closed.names("pods")
    assert (condition["type"], condition["status"], condition["reason"]) == ("GPUUnhealthy", "True", "Xid119")
    assert (event["type"], event["message"], event["involvedObject"]["uid"]) == ("Warning", "Xid 119", "uid-gpu1")


def test_a_node_that_is_well_on_a_second_reading_stays_open(api):
    assert not Task(SICK, serving(), api=api).succeeds("quarantine", node="gpu1", quarantine=WANTED)["changed"]
    assert api.writes == []


def test_the_proof_fails_while_the_card_is_sick_and_reports_two_repairs_in_vain(closed):
    for remedy in ("reset", "reboot"):
        Task(SICK, api=closed).succeeds("note_repair", node="gpu1", repair={"remedy": remedy, "cards": [ADDRESS]})
    arguments = {"node": "gpu1", "plan": plan(bare())["verify"], "kubeadm_steps": [], "ends_maintenance": False}
    Task(SICK, api=closed).fails("prove_node", "(?s)Xid 119.*2 repairs were in vain.*Tried: reboot", **arguments)
    Task(serving(health__cards={}), api=closed).fails("prove_node", "stays in quarantine", **arguments)
    assert marks.is_unproven(closed.objects[NODE])


def test_a_sick_node_that_is_given_back_stays_cordoned_for_its_owner(closed):
    Task(SICK, api=closed).succeeds("return_node", node="gpu1", cordoned=True)
    assert closed.objects[NODE]["spec"] == {"unschedulable": True, "taints": []}
    assert closed.objects[NODE]["metadata"]["annotations"] == {}


def test_the_plugins_pod_is_restarted(api):
    assert Task(SICK, api=api).succeeds("restart_plugin", node="gpu1", daemon_sets=["gpufleet-exclusive"])["changed"]
    assert api.names("pods") == []


def test_an_unreadable_host_fails_alone_so_that_the_others_are_still_closed():
    seen = {**observation(bare()), "error": "no Python", "advice": "Install it."}
    Task(bare(), __gpu_seen=seen).fails("check_needs", "no Python", plan={}, job="health")
