"""The fleet at a glance: sick cards, the count of cards by model, and the pods that wait."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status import record, render, shape, usage
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status.cluster import Cluster

from tests.unit.clusters import GPU, cluster, node, proven_with
from tests.unit.hosts import ADDRESS, card_health, changed, logged, other_card, serving
from tests.unit.report.test_status import MEMORY, PLUGIN, entry, pod

BRAKED = {"health__cards": {ADDRESS: card_health(slowdowns=["HW Power Brake Slowdown"])}}


def counted(result):
    return [(each["model"], each["free"], each["used"], each["unavailable"]) for each in result["usage"]]


def status_of(nodes, pending=()):
    of_cluster = {
        "version": "1",
        "unread": None,
        "drift": [],
        "warnings": [],
        "stuck_pods": [],
        "pending_pods": pending,
    }
    total = usage.summed(each for item in nodes for each in item["usage"])
    return {"time": "now", "usage": total, "cluster": of_cluster, "nodes": nodes}


@pytest.mark.parametrize(
    ("facts", "state", "amiss", "free"),
    [
        ({}, "ok", False, 1),
        ({"health__events": [logged(13)]}, "ok", False, 1),
        (BRAKED, "degraded", False, 1),
        ({**BRAKED, "system__sysctls": {"net.ipv4.ip_forward": "0"}}, "degraded", True, 1),
        ({"health__events": [logged(119)]}, "degraded", True, 0),
        ({"health__events": [logged(20034, kind="SXid", fatal=True, address="0000:c1:00.0")]}, "degraded", True, 0),
        ({"health__events": [logged(119)], "kubelet__active": False}, "broken", True, 0),
    ],
)
def test_the_state_and_whether_the_nightly_check_fails(facts, state, amiss, free):
    result = entry(**facts)
    assert (result["state"], shape.is_amiss(result), counted(result)) == (
        state,
        amiss,
        [("Tesla T4", free, 0, 1 - free)],
    )


def test_a_card_is_shown_with_its_serial_number_and_findings():
    assert ("Card 0000:3b:00.0, serial 1320000000001 (warning; remedy: inspect)") in dict(
        render.findings(entry(**BRAKED))
    )


def test_the_cards_of_an_unreachable_node_are_not_free():
    where = cluster(node(gpus=8, metadata__annotations=proven_with(8)))
    seen = Cluster(where.snapshot, [PLUGIN, pod("train", {GPU: "3"})])
    assert counted(record.build("gpu1", None, None, seen, "the host can't be read")) == [("unknown", 0, 3, 5)]
    assert counted(record.build("gpu1", None, None, seen, None)) == [("unknown", 5, 3, 0)]


def test_a_cordoned_nodes_cards_and_those_that_have_gone_are_unavailable():
    assert counted(entry(node(spec={"unschedulable": True}))) == [("Tesla T4", 0, 0, 1)]
    assert counted(entry(node(metadata__annotations=proven_with(2)))) == [("Tesla T4", 0, 0, 2)]


def test_a_shared_card_is_used_once_however_many_pods_it_has():
    offered = {MEMORY: "28", "aliyun.com/gpu-count": "2"}
    pods = [pod(name, {MEMORY: "1"}, ALIYUN_COM_GPU_MEM_IDX="1") for name in "ab"]
    where = cluster(node(status__allocatable=offered, metadata__labels={}, metadata__annotations={}))
    assert counted(record.build("gpu1", None, None, Cluster(where.snapshot, pods), None)) == [("unknown", 1, 1, 0)]


def test_it_says_that_another_makers_health_is_not_read():
    host = serving(variables={"gpu_class": "amd"}, cards=[], other_cards=[other_card("1002", "amdgpu")], health=None)
    assert record.build("gpu1", host, None, None, None)["health_unread"] == "health is not read for AMD's cards"


def test_only_gpu_pods_that_wait_are_listed_with_the_schedulers_reason():
    unplaced = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "Insufficient gpu"}
    waiting = {"status": {"phase": "Pending", "conditions": [unplaced]}, "spec__nodeName": ""}
    pods = [changed(pod("next", {GPU: "8"}), waiting), changed(pod("web", {}), waiting), pod("runs", {GPU: "1"})]
    assert Cluster(cluster(node()).snapshot, pods).pending == [
        {"name": "ml/next", "requests": {GPU: 8}, "reason": "Unschedulable: Insufficient gpu"}
    ]


def test_a_large_fleet_opens_with_its_totals_and_what_needs_attention():
    sound, sick = entry(), entry(health__events=[logged(119)])
    nodes = [{**sound, "name": f"n{number:03}"} for number in range(499)] + [{**sick, "name": "z"}]
    pending = [{"name": f"ml/p{number}", "reason": f"reason {min(number, 30)}"} for number in range(300)]
    status = status_of(nodes, pending)
    lines = [" ".join(line.split()) for line in render.text(status).splitlines()]
    assert lines[:2] == ["MODEL FREE USED UNAVAILABLE", "Tesla T4 499 0 1"]
    assert lines[4] == "ml/p30, ml/p31, ml/p32, ml/p33, ml/p34 and 265 more: reason 30"
    assert lines[16:18] == ["Need attention: 1 of 500 nodes", "z (degraded): Xid 119: pid=1, name=python"]
    page = render.html(status)
    assert page.index(">z<") < page.index(">n000<") and " open>" not in page
    assert render.html(status_of(nodes[-5:])).count(" open>") == 5
