"""Patches to a Node touch only what is ours."""

import json

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tests.unit.cluster.fake_api import merge_patch
from tests.unit.clusters import EXCLUSIVE, node

THEIRS = {"key": "theirs", "effect": "NoSchedule"}
OURS = {"key": "team", "value": "ml", "effect": "NoSchedule"}


def marked(item, labels, taints):
    return merge_patch(item, marks.class_patch(item, labels, taints))


def test_marks_are_added_once_and_only_ours_are_dropped():
    first = node(metadata__labels={"zone": "a"}, metadata__annotations={}, spec__taints=[THEIRS, marks.UNPROVEN])
    second = marked(first, {"team": "ml"}, [OURS])
    assert second["metadata"]["labels"] == {"zone": "a", "team": "ml"}
    assert second["spec"]["taints"] == [THEIRS, marks.UNPROVEN, OURS]
    assert marks.class_patch(second, {"team": "ml"}, [OURS]) == {}
    third = marked(second, {}, [])
    assert (third["metadata"]["labels"], third["spec"]) == ({"zone": "a"}, first["spec"])


def test_taint_gets_its_new_value():
    assert marked(node(spec__taints=[{**OURS, "value": "old"}]), {}, [OURS])["spec"]["taints"] == [OURS]


def test_order_and_time_of_taints_are_no_difference():
    item = marked(node(), EXCLUSIVE.labels, [OURS])
    item["spec"]["taints"] = [{**OURS, "timeAdded": "2026-01-01T00:00:00Z"}, THEIRS]
    assert marks.class_patch(item, EXCLUSIVE.labels, [OURS]) == {}


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"format": 2}', '{"format": 1}', '{"format": 1, "labels": 3, "taints": []}']
)
def test_unreadable_record_is_refused(text):
    with pytest.raises(FleetError, match=r"gpufleet/managed of the node gpu1 .*\n.*(remove it|Upgrade)"):
        marks.class_patch(node(metadata__annotations={marks.MANAGED: text}), {}, [])


def test_unproven_taint_comes_and_goes_beside_others():
    clean = node(spec__taints=[THEIRS])
    tainted = merge_patch(clean, marks.taint_patch(clean))
    assert marks.is_unproven(tainted)
    assert marks.taint_patch(tainted) == marks.untaint_patch(clean) == {}
    assert merge_patch(tainted, marks.untaint_patch(tainted)) == clean


def test_only_our_own_cordon_is_lifted():
    ours = merge_patch(node(), marks.cordon_patch(node()))
    assert json.loads(ours["metadata"]["annotations"][marks.CORDON]) == {"format": 1}
    assert merge_patch(ours, marks.uncordon_patch(ours)) == node()
    theirs = node(spec__unschedulable=True)
    assert marks.cordon_patch(theirs) == marks.uncordon_patch(theirs) == {}
