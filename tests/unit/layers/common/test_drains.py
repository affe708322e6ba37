"""What preflight foresees of a drain, and what status says of one that did not finish."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report import plan as report
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status import record
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status.cluster import Cluster
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet

from tests.unit.cluster.fake_api import workload
from tests.unit.clusters import GPU, assert_refused, cluster, node, plan, plugin_pod
from tests.unit.hosts import changed, serving

OUT = {"gpu_maintenance": "out", "gpu_max_unavailable": 9}
SCRATCH = {"spec__volumes": [{"name": "scratch", "emptyDir": {}}]}
LEAVING = {"metadata__deletionTimestamp": "now"}


def pod(name="train", owner="Job", **changes):
    usual = {
        "metadata__ownerReferences": [{"kind": owner, "controller": True}] if owner else [],
        "metadata__labels": {"app": name},
        "spec__containers": [{"image": "a"}],
        "status__conditions": [{"type": "Ready", "status": "True"}],
    }
    return changed(workload(name), {**usual, **changes})


def budget(name="safe", selector=None, expected=1, desired=1, namespace="ml"):
    return {
        "metadata": {"name": name, "namespace": namespace, "generation": 1},
        "spec": {"selector": {"matchLabels": {"app": "train"}} if selector is None else selector},
        "status": {"observedGeneration": 1, "expectedPods": expected, "desiredHealthy": desired},
    }


def planned(pods, budgets=(), variables=None, names=("gpu1",), asked=None, version="1.33.5"):
    def listing(path):
        (asked if asked is not None else []).append(path)
        return pods if path == "/api/v1/pods" else budgets

    hosts = [serving(name, {**OUT, **(variables or {})}) for name in names]
    where = cluster(*map(node, names), listing=listing, version=version)
    return fleet.plan(hosts, [], where, job_name="maintenance")["hosts"]


def test_the_plan_names_the_pods_that_it_waits_for_and_evicts():
    pods = [
        pod("job", spec__restartPolicy="Never"),
        pod("web", "ReplicaSet"),
        pod("monitor", "DaemonSet", **SCRATCH),
        pod("done", None, status__phase="Succeeded"),
        pod("elsewhere", spec__nodeName="gpu2"),
    ]
    assert "\n      evict ml/job, ml/web\n" in report.render(planned(pods), False)
    waiting = planned(pods, variables={"gpu_wait_for_jobs": True})
    assert "\n      wait for ml/job\n      evict ml/web\n" in report.render(waiting, False)
    assert waiting["gpu1"]["refusals"] == []


@pytest.mark.parametrize(
    ("volume", "lost"),
    [
        ({"emptyDir": {}}, True),
        ({"emptyDir": {"sizeLimit": "1Gi"}}, True),
        ({"ephemeral": {"volumeClaimTemplate": {}}}, True),
        ({"emptyDir": {"medium": "Memory"}}, False),
        ({"emptyDir": {"medium": "HugePages-2Mi"}}, False),
        ({"persistentVolumeClaim": {"claimName": "a"}}, False),
    ],
)
def test_data_that_goes_with_its_pod_needs_consent(volume, lost):
    pods = [pod(spec__volumes=[{"name": "checkpoints", **volume}])]
    refusals = planned(pods)["gpu1"]["refusals"]
    assert [("ml/train (checkpoints)" in each, "gpu_delete_emptydir_data=true" in each) for each in refusals] == [
        (True, True)
    ] * lost
    assert planned(pods, variables={"gpu_delete_emptydir_data": "yes"})["gpu1"]["refusals"] == []


def test_a_pod_that_will_end_or_is_leaving_or_is_a_proofs_stops_nothing():
    job = pod(owner=None, spec__restartPolicy="OnFailure", **SCRATCH)
    assert len(planned([job], [budget()])["gpu1"]["refusals"]) == 3
    assert planned([job], [budget()], {"gpu_wait_for_jobs": True})["gpu1"]["refusals"] == []
    others = [changed(job, LEAVING), pod("ours", None, metadata__labels={marks.PROOF_LABEL: "a"})]
    assert planned(others, [budget()])["gpu1"]["refusals"] == []


def test_every_node_of_the_run_is_judged_from_two_listings():
    names, asked = [f"gpu{number}" for number in range(5)], []
    pods = [pod(name, None if name == "gpu4" else "Job", spec__nodeName=name) for name in names]
    plans = planned(pods, names=names, asked=asked)
    assert [name for name in names if plans[name]["refusals"]] == ["gpu4"]
    assert_refused(plans["gpu4"], "ml/gpu4, which nothing would recreate")
    assert asked == ["/api/v1/pods", "/apis/policy/v1/poddisruptionbudgets"]


def test_a_run_that_drains_nothing_lists_no_pods():
    assert plan(serving(), cluster(node(), listing=pytest.fail))["steps"] == []


@pytest.mark.parametrize(
    ("budgets", "changes", "words"),
    [
        ([budget()], {}, "can never let ml/train go"),
        ([budget(selector={})], {}, "can never"),
        ([budget(selector={"matchExpressions": [{"key": "app", "operator": "Exists"}]})], {}, "can never"),
        ([budget("a", expected=3), budget("b", expected=3)], {}, "several PodDisruptionBudgets, a and b"),
        ([budget(expected=2)], {}, None),
        ([budget(namespace="other")], {}, None),
        ([budget(selector={"matchLabels": {"app": "other"}})], {}, None),
        ([changed(budget(), {"metadata__generation": 2})], {}, None),
        ([budget()], {"status__conditions": []}, None),
        ([budget("a"), budget("b")], {"status__phase": "Pending"}, None),
    ],
)
def test_only_a_budget_that_can_never_allow_the_drain_is_refused(budgets, changes, words):
    refusals = planned([pod(**changes)], budgets)["gpu1"]["refusals"]
    assert [words in each for each in refusals] == [True] * bool(words)


def test_in_the_older_api_an_empty_selector_has_no_pod():
    assert planned([pod()], [budget(selector={})], version="1.20.3")["gpu1"]["refusals"] == []


@pytest.mark.parametrize(
    ("pods", "changes", "state", "words"),
    [
        ([pod("monitor", "DaemonSet")], {}, "maintenance", "new fan"),
        ([pod()], {}, "drift", "it still runs ml/train. Do not power it off"),
        ([pod(**LEAVING)], {}, "drift", "it still runs ml/train"),
        ([pod(**LEAVING)], {"ready": False}, "maintenance", "new fan"),
        ([], {"spec__unschedulable": False}, "drift", "it is not cordoned"),
    ],
)
def test_status_says_maintenance_only_of_an_empty_node(pods, changes, state, words):
    item = node(**{"spec__unschedulable": True, "status__capacity": {GPU: "1"}, **changes})
    out = marks.out_patch(item, {"reason": "maintenance: new fan", "maintenance": True})
    item["metadata"]["annotations"] |= out["metadata"]["annotations"]
    where = cluster(item)
    entry = record.build(
        "gpu1", serving(), plan(serving(), where), Cluster(where.snapshot, [plugin_pod(), *pods]), None
    )
    assert (entry["state"], words in entry["out_of_service"]) == (state, True)
