"""Taking a node out of service and putting it back."""

import contextlib
import itertools

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import drain, patching, plugins, service
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import manifests, marks, nodes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tests.unit.cluster.fake_api import NODE, workload
from tests.unit.clusters import node, plugin_pod
from tests.unit.hosts import changed

DRAIN = {"taint": True, "drain": True, "park": False, "holders": [], "vacant": False}
SETTINGS = {
    "gpu_drain_timeout": 30,
    "gpu_wait_for_jobs": False,
    "gpu_jobs_timeout": 600,
    "gpu_delete_emptydir_data": False,
}
BUDGET = (429, "Cannot evict pod as it would violate the pod's disruption budget.")


def closed(api):
    item = api.objects[NODE]
    return marks.is_unproven(item), bool(item["spec"].get("unschedulable"))


def test_drain_evicts_only_what_can_move_and_put_back_reopens(api):
    api.add_pod(workload(), "ReplicaSet")
    api.add_pod(workload("static"), "Node")
    api.add_pod({**workload("done"), "status": {"phase": "Succeeded"}})
    api.add_pod({**workload("elsewhere"), "spec": {"nodeName": "gpu2"}}, "Job")
    assert service.take_out(api, "gpu1", DRAIN, SETTINGS)
    assert api.names("pods") == ["done", "elsewhere", "plugin-gpu1", "static"]
    assert closed(api) == (True, True)
    assert service.put_back(api, "gpu1")
    assert closed(api) == (False, False)
    assert not service.put_back(api, "gpu1")


@pytest.mark.parametrize(
    ("owner", "status", "message"),
    [
        ("ReplicaSet", (429, "Too many requests"), r"ml/train \(POST.*Too many requests"),
        ("ReplicaSet", (500, "This pod has more than one PodDisruptionBudget"), "ml/train can't be evicted"),
        ("ReplicaSet", BUDGET, r"ml/train \(a PodDisruptionBudget.*\n.*gpu_drain_timeout"),
        ("ReplicaSet", 403, "eviction was refused"),
        (None, 429, r"ml/train, which nothing would recreate.*\n.*delete them"),
    ],
)
def test_failed_drain_restores_the_node(api, owner, status, message):
    api.add_pod(workload(), owner)
    api.failures["POST", "/eviction"] = itertools.repeat(status)
    with pytest.raises(FleetError, match=message):
        service.take_out(api, "gpu1", DRAIN, SETTINGS)
    assert closed(api) == (False, False)
    assert not marks.has_our_cordon(api.objects[NODE])
    assert "train" in api.names("pods")


def test_failed_drain_keeps_marks_that_were_there(api):
    api.store(NODE, node(spec__taints=[marks.UNPROVEN], spec__unschedulable=True))
    api.add_pod(workload())
    with pytest.raises(FleetError):
        service.take_out(api, "gpu1", DRAIN, SETTINGS)
    assert closed(api) == (True, True)


def test_drain_outwaits_a_budget_and_an_absent_server(api):
    api.add_pod(workload(), "ReplicaSet")
    api.failures["POST", "/eviction"] = iter([BUDGET, 0, 503, (403, "being terminated", "NamespaceTerminating")])
    drain.evict(api, "gpu1", 30, False)
    assert api.names("pods") == ["plugin-gpu1"]


def test_a_pod_that_fails_to_be_evicted_keeps_no_other_waiting(api):
    for name in ("a", "b"):
        api.add_pod(workload(name), "ReplicaSet")
    api.failures["POST", "/a/eviction"] = itertools.repeat(500)
    with pytest.raises(FleetError, match="ml/a"):
        drain.evict(api, "gpu1", 30, False)
    assert api.names("pods") == ["a", "plugin-gpu1"]


def test_data_that_came_after_the_plan_stops_the_drain_before_any_eviction(api):
    api.add_pod(workload("a"), "ReplicaSet")
    api.add_pod(changed(workload(), {"spec__volumes": [{"name": "checkpoints", "emptyDir": {}}]}), "Job")
    with pytest.raises(FleetError, match=r"(?s)no pod was evicted.*ml/train \(checkpoints\)"):
        service.take_out(api, "gpu1", DRAIN, SETTINGS)
    assert (closed(api), api.names("pods")) == ((False, False), ["a", "plugin-gpu1", "train"])
    service.take_out(api, "gpu1", DRAIN, {**SETTINGS, "gpu_delete_emptydir_data": True})
    assert api.names("pods") == ["plugin-gpu1"]


def test_someone_elses_cordon_stays(api):
    api.store(NODE, node(spec__unschedulable=True))
    service.take_out(api, "gpu1", DRAIN, SETTINGS)
    service.put_back(api, "gpu1")
    assert closed(api) == (False, True)


def test_taint_added_meanwhile_survives(api):
    theirs = {"key": "theirs", "effect": "NoSchedule"}

    def racing(item):
        if not marks.taints_of(item):
            api.store(NODE, node(spec__taints=[theirs]))
        return marks.taint_patch(item)

    assert patching.patch_node(api, "gpu1", racing)
    assert api.objects[NODE]["spec"]["taints"] == [theirs, marks.UNPROVEN]


def test_node_that_never_registers(api):
    with pytest.raises(FleetError, match=r"gpu9.*has not registered.*\n.*journalctl"):
        patching.patch_node(api, "gpu9", marks.taint_patch)


def test_parking_takes_the_label_off_and_waits_for_the_plugin(api):
    with pytest.raises(FleetError, match="plugin-gpu1 does not stop"):
        plugins.park(api, "gpu1")
    assert marks.CLASS_LABEL not in api.objects[NODE]["metadata"]["labels"]


@pytest.mark.parametrize(("generation", "left"), [("1", ["plugin-gpu1", "plugin-gpu2"]), ("0", ["plugin-gpu2"])])
def test_only_this_nodes_stale_plugin_is_replaced(api, generation, left):
    api.add_pod(plugin_pod("gpu1", generation))
    api.add_pod(plugin_pod("gpu2", "0"))
    assert plugins.replace_stale(api, "gpu1", ["gpufleet-exclusive"]) is (generation == "0")
    assert api.names("pods") == left


def add_holder(api, name, tolerations=(), affinity=None, **metadata):
    """Add a DaemonSet with a pod on gpu1, and return its path."""
    pod = {"tolerations": list(tolerations), **({"affinity": affinity} if affinity else {})}
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 2}}
    item = {
        "metadata": {"name": name, "namespace": "ml", "uid": "DaemonSet", **metadata},
        "spec": {"updateStrategy": strategy, "template": {"spec": pod}},
    }
    api.store(manifests.daemon_set_path(item), item)
    api.add_pod(workload(name), "DaemonSet")
    return manifests.daemon_set_path(item)


def test_a_holder_that_our_taint_keeps_away_is_only_deleted(api):
    path = add_holder(api, "exporter")
    service.take_out(api, "gpu1", {**DRAIN, "holders": ["exporter"]}, SETTINGS)
    assert api.names("pods") == ["plugin-gpu1"]
    assert ("PATCH", path) not in api.writes


GPU_NODES = {"matchExpressions": [{"key": "gpu", "operator": "Exists"}]}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


@pytest.mark.parametrize(
    "affinity", [None, {"podAffinity": {"a": 1}}, {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [GPU_NODES]}}}]
)
def test_one_that_tolerates_everything_is_kept_off_and_is_afterwards_as_it_was(api, affinity):
    path = add_holder(api, "exporter", [{"operator": "Exists"}], affinity)
    before = api.objects[path]["spec"]
    api.meanwhile = lambda: api.objects.pop("/api/v1/namespaces/ml/pods/exporter", None)
    service.take_out(api, "gpu1", {**DRAIN, "holders": ["exporter"]}, SETTINGS)
    spec = api.objects[path]["spec"]
    assert spec["updateStrategy"] == {"type": "OnDelete"}
    assert nodes.selects(spec["template"]["spec"], {"gpu": ""})
    assert not nodes.selects(spec["template"]["spec"], {"gpu": "", **api.objects[NODE]["metadata"]["labels"]})

    api.store("/api/v1/nodes/gpu2", node("gpu2", metadata__labels={marks.PARKED_LABEL: "true"}))
    service.put_back(api, "gpu1")
    assert api.objects[path]["spec"] == spec
    service.put_back(api, "gpu2")
    assert api.objects[path]["spec"] == before


def test_a_static_pod_or_an_operators_that_holds_a_card_stops_everything(api):
    api.add_pod(workload("static"), "Node")
    operator = [{"kind": "ClusterPolicy", "controller": True}]
    add_holder(api, "exporter", [{"operator": "Exists"}], ownerReferences=operator)
    for name in ("static", "exporter"):
        with pytest.raises(FleetError, match=rf"drained: ml/{name} would still hold a card"):
            service.take_out(api, "gpu1", {**DRAIN, "holders": [name]}, SETTINGS)
    assert api.writes == []


@pytest.mark.parametrize(("ends", "state"), [(100, (True, True)), (9999, (False, False))])
def test_jobs_are_waited_for_and_never_evicted(api, ends, state):
    job = api.add_pod(changed(workload("job"), {"spec__restartPolicy": "Never"}))
    api.add_pod(workload("web"), "ReplicaSet")
    api.meanwhile = lambda: api.objects[job]["status"].update(phase="Succeeded" if api.now > ends else "Running")
    with contextlib.nullcontext() if ends < 600 else pytest.raises(FleetError, match="still runs ml/job"):
        service.take_out(api, "gpu1", DRAIN, {**SETTINGS, "gpu_wait_for_jobs": True})
    assert (closed(api), "job" in api.names("pods"), "web" in api.names("pods")) == (state, True, ends > 600)


def take_turn(api, **details):
    patching.patch_node(api, "gpu1", lambda item: marks.out_patch(item, details))


def test_a_failure_leaves_the_node_serving_or_cordoned_with_the_reason(api):
    take_turn(api)
    service.note_failure(api, "gpu1", "the budget")
    assert (closed(api), marks.out_of_service(api.objects[NODE])) == ((False, False), None)
    take_turn(api)
    service.take_out(api, "gpu1", {**DRAIN, "drain": False}, SETTINGS)
    service.note_failure(api, "gpu1", "no module")
    assert (closed(api), marks.out_of_service(api.objects[NODE])["reason"]) == ((True, True), "failed: no module")


def test_only_the_end_of_a_maintenance_brings_its_node_back(api):
    take_turn(api, maintenance=True, driver="550.1")
    service.take_out(api, "gpu1", DRAIN, SETTINGS)
    service.put_back(api, "gpu1")
    assert (closed(api), marks.out_of_service(api.objects[NODE])["driver"]) == ((True, True), "")
    service.put_back(api, "gpu1", ends_maintenance=True)
    assert (closed(api), marks.out_of_service(api.objects[NODE])) == ((False, False), None)


def test_a_parked_node_gets_its_class_back(api):
    take_turn(api)
    del api.objects["/api/v1/namespaces/kube-system/pods/plugin-gpu1"]
    plugins.park(api, "gpu1")
    take_turn(api, run="the next")
    plugins.unpark(api, "gpu1")
    assert api.objects[NODE]["metadata"]["labels"][marks.CLASS_LABEL] == "exclusive"


@pytest.mark.parametrize(("limits", "waits"), [({"nvidia.com/gpu": "0"}, True), ({"nvidia.com/gpu": "1"}, False)])
def test_a_node_stays_closed_while_kubelet_would_fail_pods_that_ask_for_none_of_its_old_resource(api, limits, waits):
    api.store(NODE, node(gpus=0, status__capacity={"nvidia.com/gpu": "1"}, spec__taints=[marks.UNPROVEN]))
    api.add_pod(changed(workload("web"), {"spec": {"containers": [{"resources": {"limits": limits}}]}}))
    del api.objects["/api/v1/namespaces/kube-system/pods/plugin-gpu1"]
    api.meanwhile = lambda: api.now > 300 and api.objects[NODE]["status"].pop("capacity")
    service.put_back(api, "gpu1")
    assert (closed(api), api.now > 300) == ((False, False), waits)


def test_a_node_whose_kubelet_is_dead_can_be_taken_out_for_good(api):
    api.store(NODE, node(ready=False))
    api.add_pod(changed(workload(), {"metadata__deletionTimestamp": "now"}), "ReplicaSet")
    with pytest.raises(FleetError, match="still stopping"):
        service.take_out(api, "gpu1", DRAIN, SETTINGS)
    assert service.take_out(api, "gpu1", {**DRAIN, "park": True}, SETTINGS, for_good=True)


def test_an_adopted_node_gets_back_the_labels_and_taints_that_it_had(api):
    taint, labels = {"key": "gpu", "effect": "NoSchedule"}, {"gpushare": "true", "team": "a"}
    api.store(NODE, node(metadata__labels=labels, metadata__annotations={}, spec__taints=[taint]))
    plugins.mark(api, "gpu1", {marks.CLASS_LABEL: "gpushare", "gpushare": "true", "team": "b"}, [taint], False)
    plugins.mark(api, "gpu1", {marks.CLASS_LABEL: "mps"}, [], False)
    assert api.objects[NODE]["metadata"]["labels"] == {marks.CLASS_LABEL: "mps"}
    patching.patch_node(api, "gpu1", marks.unmark_patch)
    after = api.objects[NODE]
    assert (after["metadata"]["labels"], after["metadata"]["annotations"], marks.taints_of(after)) == (
        labels,
        {},
        [taint],
    )


def test_a_node_that_was_vacant_is_drained_only_if_a_pod_has_got_a_card_and_there_is_consent(api):
    vacant = {**DRAIN, "drain": False, "vacant": True}
    api.add_pod(workload("web"), "ReplicaSet")
    service.take_out(api, "gpu1", vacant, {**SETTINGS, "gpu_allow_drain": True})
    assert (closed(api), api.names("pods")) == ((True, False), ["plugin-gpu1", "web"])
    service.put_back(api, "gpu1")
    api.add_pod(workload(gpus=1), "Job")
    with pytest.raises(FleetError, match=r"ml/train got a card.*\n.*gpu_allow_drain"):
        service.take_out(api, "gpu1", vacant, {**SETTINGS, "gpu_allow_drain": False})
    assert (closed(api), api.names("pods")) == ((False, False), ["plugin-gpu1", "train", "web"])
    service.take_out(api, "gpu1", vacant, {**SETTINGS, "gpu_allow_drain": True})
    assert (closed(api), api.names("pods")) == ((True, True), ["plugin-gpu1"])
