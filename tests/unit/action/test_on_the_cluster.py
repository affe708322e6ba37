"""The actions that change what nodes share."""

from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import heartbeat, reading
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks, revisions
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube.snapshot import KUBEADM_CONFIG
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.scheduler_policy import patch

from tests.unit.action.task import Task
from tests.unit.cluster.fake_api import DAEMON_SET, NODE
from tests.unit.clusters import founding, node, plan
from tests.unit.hosts import bare, serving
from tests.unit.layers.scheduler_policy import scheduler_shapes as shapes
from tests.unit.sharing import UNLABELLED

ENTRY = {"urlPrefix": "http://a.example", "filterVerb": "filter", "managedResources": [{"name": "example.com/a"}]}


def test_a_run_claims_its_nodes_takes_its_turn_and_gives_them_up(api, monkeypatch):
    monkeypatch.setattr(heartbeat, "start", lambda credential, run: None)
    host = serving(variables={"gpu_class": "time_slicing", "gpu_allow_drain": True})
    task, planned = Task(host, api=api), plan(host)
    task.fails("claim_nodes", "another run has changed gpu1", nodes={"gpu1": "stale"})
    task.succeeds("claim_nodes", nodes={"gpu1": planned["fingerprint"]})
    assert task.succeeds("take_turn", plans=[planned], max_unavailable=1)["changed"]
    assert marks.out_of_service(api.objects[NODE])["run"] == heartbeat.run_id()
    task.succeeds("release_nodes", nodes={"gpu1": ""})
    assert api.names("leases") == []


def test_a_new_image_is_deployed_once_and_can_be_taken_back(api):
    host = serving(variables={"gpu_device_plugin_image": "example.com/plugin:2"})
    task, plans = Task(host, api=api), [plan(host)]
    assert [task.succeeds("deploy_plugins", plans=plans)["changed"] for __ in range(2)] == [True, False]
    assert "example.com/plugin:2" in str(api.objects[DAEMON_SET])
    api.objects[DAEMON_SET]["metadata"]["annotations"][revisions.GENERATION] = "2"
    assert task.succeeds("revert_objects", plans=plans)["changed"]
    assert "example.com/plugin:2" not in str(api.objects[DAEMON_SET])


def test_a_rollback_closes_the_node_and_plans_the_old_plugin(api):
    host = serving(variables={"gpu_device_plugin_image": "example.com/plugin:2"})
    back = Task(host, api=api).succeeds("begin_rollback", plan=plan(host))["plan"]
    assert (back["device_plugin"]["steps"], back["verify"]["steps"]) == (["replace"], ["prove"])
    assert marks.out_of_service(api.objects[NODE])


def test_a_class_is_removed_only_once_no_node_has_it(api):
    task = Task(serving(), api=api)
    task.fails("remove_classes", "gpu1 still needs it", names=["exclusive"])
    api.store(NODE, node(**UNLABELLED))
    api.objects["/api/v1/namespaces/kube-system/configmaps"] = {"items": [], "metadata": {}}
    task.succeeds("remove_classes", names=["exclusive"])
    assert DAEMON_SET not in api.objects


def test_a_cluster_is_created_with_a_token_that_no_result_shows_and_gets_its_network(api):
    host = bare("cp1", control_plane=True)
    task, planned = Task(host, api=api), founding(host)["kubeadm"]
    result = task.succeeds("init_cluster", plan=planned)
    ((module, given),) = task.calls
    assert (module, given["command"], given["token"] in given["config"]) == ("kubeadm", "init", True)
    assert given["token"] not in str(result)
    assert task.succeeds("deploy_network", wanted=planned["objects"])["changed"]
    assert "kube-flannel-ds" in api.names("daemonsets")


def test_a_join_has_a_token_only_while_it_lasts(api, monkeypatch):
    monkeypatch.setattr(reading, "discovery", lambda api: (("192.0.2.1", 6443), ["sha256:1"]))
    host, during = bare(network__route_source="192.0.2.10"), []
    task = Task(host, api=api, answers={"kubeadm": lambda **given: during.extend(api.names("secrets")) or {}})
    task.succeeds("join_cluster", plan=plan(host)["kubeadm"])
    assert (len(during), api.names("secrets")) == (1, [])
    assert "192.0.2.10" in task.calls[0][1]["config"]


def test_no_extender_is_deployed_once_a_control_plane_has_failed(api):
    task, arguments = Task(serving(), api=api), {"wanted": [], "plan": {"steps": ["patch"], "classes": []}}
    assert not task.succeeds("deploy_extenders", agents={"cp1": "gpu1"}, **arguments)["changed"]
    task.fails("deploy_extenders", "since cp2 failed", agents={"cp2": "cp2"}, **arguments)


def test_a_scheduler_is_patched_noted_on_its_node_and_recorded_for_kubeadm(api):
    files = {patch.MANIFEST: shapes.manifest(), patch.DEFAULT_PATHS["config"]: ""}
    host = serving(variables={"gpu_scheduler_extenders": [ENTRY]}, control_plane=True, scheduler_files=files)
    task, planned = Task(host, api=api), plan(host)["scheduler_policy"]
    assert task.succeeds("patch_scheduler", node="gpu1", plan=planned)["changed"]
    assert [each["path"] for each in task.calls[0][1]["files"]] == [patch.DEFAULT_PATHS["config"], patch.MANIFEST]
    assert list(marks.told_extenders(api.objects[NODE])) == ["example.com/a"]
    api.store(
        KUBEADM_CONFIG,
        {"data": {"ClusterConfiguration": "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n"}},
    )
    assert task.succeeds("record_scheduler", plan=planned)["changed"]
    assert patch.DEFAULT_PATHS["config"] in api.objects[KUBEADM_CONFIG]["data"]["ClusterConfiguration"]
