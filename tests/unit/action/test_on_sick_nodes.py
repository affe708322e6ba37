"""The actions that close a sick node and bring it back."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import turns
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import leases, marks, quarantine
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run.state import Run

from tests.unit.action.task import FLEET, Task, observation
from tests.unit.cluster.fake_api import NODE, workload
from tests.unit.clusters import plan
from tests.unit.hosts import ADDRESS, bare, logged, serving
from tests.unit.run.test_jobs import out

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
    assert quarantine.is_closed_for({**closed.objects[NODE], "status": {"conditions": [condition]}}, WANTED)
    assert "train" in closed.names("pods")
    assert (condition["type"], condition["status"], condition["reason"]) == ("GPUUnhealthy", "True", "Xid119")
    assert (event["type"], event["message"], event["involvedObject"]["uid"]) == ("Warning", "Xid 119", "uid-gpu1")


def test_a_node_that_is_well_on_a_second_reading_stays_open(api):
    task = Task(SICK, serving(), api=api, __gpu_fleet={**FLEET, "quarantine": ["gpu1"], "serving": ["gpu1", "gpu2"]})
    task.variables["hostvars"]["gpu1"]["__gpu_closed"] = task.succeeds("quarantine", node="gpu1", quarantine=WANTED)
    assert (api.writes, Run(task.variables).stage("serving")) == ([], ["gpu2"])


def test_the_drain_of_a_node_in_quarantine_waits_for_room(closed):
    closed.store(leases.of_run("ours"), {})
    closed.store("/api/v1/nodes/gpu2", out("gpu2", reason="fan", maintenance=True))
    with pytest.raises(FleetError, match=r"no room beside gpu2 \(fan\)\."):
        turns.take(closed, "ours", {"gpu1": {}}, 1, 10, ["gpu1"])
    turns.take(closed, "ours", {"gpu1": {}}, 2, 10, ["gpu1"])
    assert marks.out_of_service(closed.objects[NODE])["run"] == "ours"


def test_a_failed_burn_in_is_remembered_and_one_with_no_idle_card_is_not_passed(closed):
    wanted = plan(bare(variables={"gpu_burn_in_seconds": 9}))["verify"]
    arguments = {"node": "gpu1", "plan": wanted, "kubeadm_steps": [], "ends_maintenance": False}
    for cards, cause in (({}, "every card is in use"), ({"GPU-1": {"hung": True}}, "had not finished")):
        answers = {"burn_in": {"cards": cards, "slowdowns": {}, "dcgm": {}}}
        Task(serving(), api=closed, answers=answers).fails("prove_node", cause, **arguments)
    assert quarantine.failed_burn_in(closed.objects[NODE])["seconds"] == 9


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
