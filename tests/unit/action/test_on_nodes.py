"""The actions that change one Node."""

import copy

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks

from tests.unit.action.task import Task
from tests.unit.cluster.fake_api import DAEMON_SET, NODE, workload
from tests.unit.clusters import cluster, daemon_set, node, plan, plugin_pod
from tests.unit.hosts import BOOT, changed, cuda_init, serving
from tests.unit.sharing import fresh


@pytest.fixture
def on_node(api):
    def run(name, host=None, **arguments):
        return Task(host or serving(), api=api).succeeds(name, node="gpu1", **arguments)["changed"]

    return run


def labels(api):
    return api.objects[NODE]["metadata"]["labels"]


def test_a_node_is_tainted_before_it_is_labelled_and_gets_its_own_labels_back(api, on_node):
    api.store(NODE, node(metadata__labels={"team": "ml"}, metadata__annotations={}))
    wanted = plan(serving(), fresh())["node_class"]
    assert [on_node("label_node", plan=wanted, unproven=True) for __ in range(2)] == [True, False]
    assert (marks.class_of(api.objects[NODE]), marks.is_unproven(api.objects[NODE])) == ("exclusive", True)
    assert on_node("restore_labels")
    assert (labels(api), marks.is_unproven(api.objects[NODE])) == ({"team": "ml"}, True)
    on_node("return_node")
    assert not marks.is_unproven(api.objects[NODE])


def test_a_node_that_is_relabelled_must_still_serve(api):
    host = serving(variables={"gpu_node_labels": "team=ml", "gpu_proof_timeout": 1})
    task, plans = Task(host, api=api), [plan(host)]
    assert [task.succeeds("relabel_nodes", plans=plans)["changed"] for __ in range(2)] == [True, False]
    assert labels(api)["team"] == "ml"
    api.store(NODE, node(gpus=0))
    task.fails("relabel_nodes", "gpu1 does not serve", plans=plans)


def test_a_switch_drains_the_node_and_stops_its_plugin_which_can_be_started_again(api, on_node):
    host = serving(variables={"gpu_class": "time_slicing", "gpu_allow_drain": True})
    planned, job = plan(host), api.add_pod(workload(), owner="Job")
    api.store(NODE, changed(node(), {"metadata__annotations": marks.out_patch(node(), {})["metadata"]["annotations"]}))
    api.meanwhile = lambda: api.objects.pop("/api/v1/namespaces/kube-system/pods/plugin-gpu1", None)
    assert on_node("take_out", host, outage=planned["service"], job_plan=planned["job"])
    assert (job in api.objects, marks.CLASS_LABEL in labels(api)) == (False, False)
    assert on_node("note_failure", failure="it broke")
    assert marks.out_of_service(api.objects[NODE])["reason"] == "failed: it broke"
    assert on_node("unpark_plugin")
    assert labels(api)[marks.CLASS_LABEL] == "exclusive"


def test_only_a_plugin_that_is_out_of_date_is_replaced(api, on_node):
    assert not on_node("replace_plugin", daemon_sets=["gpufleet-exclusive"])
    api.add_pod(plugin_pod(generation="0"))
    assert on_node("replace_plugin", daemon_sets=["gpufleet-exclusive"])
    assert api.names("pods") == []


def test_a_foreign_plugin_is_kept_off_until_the_node_is_deleted(api, on_node):
    path = DAEMON_SET.replace("gpufleet-exclusive", "theirs")
    api.store(path, changed(daemon_set(), {"metadata__name": "theirs", "metadata__uid": "theirs"}))
    on_node("take_over", daemon_sets=[path])
    assert marks.TAKEN_LABEL in labels(api) and marks.TAKEN_LABEL in str(api.objects[path]["spec"])
    on_node("delete_node")
    assert NODE not in api.objects and marks.TAKEN_LABEL not in str(api.objects[path]["spec"])


def test_the_gpu_operators_plugin_is_switched_off_by_its_label_and_on_again(api, on_node):
    path, selector = DAEMON_SET.replace("gpufleet-exclusive", "theirs"), {marks.OPERATORS_SWITCH: "true"}
    theirs = changed(daemon_set(), {"metadata__uid": "theirs", "spec__template__spec__nodeSelector": selector})
    before = api.store(path, theirs)
    on_node("take_over", daemon_sets=[path])
    assert (labels(api)[marks.OPERATORS_SWITCH], api.objects[path]) == ("false", before)
    on_node("restore_labels")
    assert labels(api) == selector


def test_the_node_of_a_dead_machine_is_closed_and_loses_its_pods(api, on_node):
    api.store(f"{NODE}/status", node())
    api.add_pod(workload())
    on_node("clear_node")
    assert (api.names("pods"), marks.is_unproven(api.objects[NODE])) == ([], True)


def test_a_control_plane_loses_kubeadms_taint(api, on_node):
    api.store(NODE, node(spec__taints=[{"key": marks.CONTROL_PLANE_LABELS[0], "effect": "NoSchedule"}]))
    assert on_node("untaint_control_plane")
    assert marks.taints_of(api.objects[NODE]) == []


def test_a_node_that_serves_is_awaited_and_one_whose_cuda_fails_is_not_opened(api):
    api.store(NODE, node(spec__taints=[marks.UNPROVEN]))
    verify = plan(serving(), cluster(api.objects[NODE]))["verify"]
    arguments = {"node": "gpu1", "kubeadm_steps": [], "ends_maintenance": False}
    assert not Task(serving(), api=api).succeeds("prove_node", plan={**verify, "steps": ["wait"]}, **arguments)[
        "changed"
    ]
    Task(serving(driver__cuda=cuda_init(999)), api=api).fails(
        "prove_node", "CUDA does not start", plan=verify, **arguments
    )
    assert marks.is_unproven(api.objects[NODE])


@pytest.mark.parametrize(
    ("gpu_class", "boot", "cause"),
    [("exclusive", "next", "has not reported"), ("", "next", "has not reported"), ("", BOOT, "sends no heartbeat")],
)
def test_a_node_that_only_seems_ready_is_not_opened(api, gpu_class, boot, cause):
    api.store(NODE, node(spec__taints=[marks.UNPROVEN]))
    verify = plan(serving(), cluster(api.objects[NODE]))["verify"]
    host = serving(variables={"gpu_class": gpu_class}, system__boot_id=boot)
    Task(host, api=api).fails("prove_node", cause, node="gpu1", plan=verify, kubeadm_steps=[], ends_maintenance=True)
    assert marks.is_unproven(api.objects[NODE])


def test_a_control_plane_that_does_not_come_back_fails_its_turn():
    assert not Task(serving(), answers={"control_plane": {"problem": ""}}).succeeds("await_control_plane")["changed"]
    task = Task(serving(), answers={"control_plane": {"problem": "etcd is not healthy"}})
    task.fails("await_control_plane", "does not work on this host: etcd is not healthy")


def test_a_later_run_does_not_open_a_control_plane_whose_etcd_is_still_down(api):
    api.store(NODE, node(spec__taints=[marks.UNPROVEN]))
    verify = plan(serving(), cluster(api.objects[NODE]))["verify"]
    host = copy.deepcopy(serving())
    host.facts["control_plane"] = {"certificates": {}, "authorities": {}, "can_sign": True, "awaits_restart": False}
    task = Task(host, api=api, answers={"control_plane": {"problem": "etcd is not healthy"}})
    task.fails("prove_node", "etcd is not healthy", node="gpu1", plan=verify, kubeadm_steps=[], ends_maintenance=False)
    assert marks.is_unproven(api.objects[NODE])


def test_a_reboot_is_refused_where_it_would_cost_the_quorum():
    assert not Task(serving(), answers={"control_plane": {"needed": False}}).succeeds("require_quorum")["changed"]
    Task(serving(), answers={"control_plane": {"needed": True}}).fails("require_quorum", "would cost etcd its quorum")


def test_an_image_that_can_not_be_pulled_is_found_while_the_node_serves(api):
    api.pod_statuses = [{"containerStatuses": [{"state": {"waiting": {"reason": "ErrImagePull"}}}]}]
    Task(serving(), api=api).fails("try_proof_image", "can't pull", node="gpu1")
    assert not marks.is_unproven(api.objects[NODE])
