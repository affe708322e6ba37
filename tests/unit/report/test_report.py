"""What the operator reads."""

import re

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report import plan as report
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report import table

from tests.unit.clusters import node, plan
from tests.unit.hosts import bare, serving


def test_refusals_name_the_host_once_each_and_align_the_remedy():
    text = report.refusals(["General."], {"gpu1": {"refusals": ["Cause.\nRemedy."] * 2}, "gpu2": {"refusals": []}})
    assert text == "Nothing was changed. 2 problems to mend first:\n\nGeneral.\ngpu1: Cause.\n      Remedy."
    assert report.refusals([], {"gpu1": {"refusals": []}}) == ""


def test_plan_shows_what_is_disturbed_and_counts_idle_hosts():
    plans = {"gpu1": plan(serving(variables={"gpu_driver_version": "580.65.06"})), "gpu2": plan(serving("gpu2"))}
    lines = report.render(plans, diff=False).strip().splitlines()
    assert lines[:2] == ["gpu1: 1 x Tesla T4 (Turing)", "  - cordon and drain the node  [DISTURBS PODS]"]
    assert lines[4].endswith("replacing 550.163.01, as named  (usually 2 to 6 minutes)  [DISTURBS PODS]")
    assert lines[-1] == "Nothing to do on 1 host."


@pytest.mark.parametrize("diff", [True, False])
def test_config_changes_show_only_with_diff(diff):
    assert ('default_runtime_name = "nvidia"' in report.render({"gpu1": plan(bare())}, diff)) is diff


@pytest.mark.parametrize(
    ("item", "failed", "state"),
    [
        (None, True, "FAILED, not in the cluster"),
        (node(ready=False), False, "NOT READY"),
        (node(spec__taints=[marks.UNPROVEN], spec__unschedulable=True), True, "FAILED, UNPROVEN, cordoned"),
    ],
)
def test_state_is_the_clusters_word(item, failed, state):
    assert table.row(plan(serving()), table.LiveNode(item), failed)["state"] == state


def test_the_inventorys_names_are_shown_only_where_one_is_not_the_nodes():
    rows = [{"node": "cp1", "host": "cp1"}, {"node": "other", "host": None}, {"node": "gpu-03", "host": "train"}]
    assert table.render(rows[:2], ("node",)).split() == ["NODE", "cp1", "other"]
    assert table.render(rows, ("node",)).split() == ["NODE", "HOST", "cp1", "cp1", "other", "-", "gpu-03", "train"]


def test_table():
    rows = [
        table.row(plan(serving()), table.LiveNode(node(), {"nvidia.com/gpu": 4}), False),
        {"node": "gpu22", "state": "UNREACHABLE"},
    ]
    assert table.render(rows).splitlines() == [
        "NODE   CARDS                  DRIVER      CLASS      RESOURCES          STATE",
        "gpu1   1 x Tesla T4 (Turing)  550.163.01  exclusive  nvidia.com/gpu: 4  Ready",
        "gpu22  -                      -           -          -                  UNREACHABLE",
    ]


def test_hosts_with_the_same_plan_are_shown_once():
    plans = {name: plan(bare(name)) for name in ("gpu1", "gpu2")} | {
        "gpu3": plan(bare("gpu3", {"gpu_replicas": 2, "gpu_class": "mps"}))
    }
    lines = report.render(plans, diff=False).splitlines()
    assert [line for line in lines if line[0] != " "] == [
        "gpu1, gpu2: 1 x Tesla T4 (Turing)",
        "gpu3: 1 x Tesla T4 (Turing)",
    ]
    assert [line for line in lines if "join" in line] == [
        "  - join the cluster as <its name>",
        "  - join the cluster as gpu3",
    ]
    assert len([line for line in lines if re.search(r"install driver .*\(usually 2 to 6 minutes\)", line)]) == 2


def test_hosts_that_share_a_plan_keep_their_own_pods():
    one = plan(serving(variables={"gpu_driver_version": "580.65.06"}))
    plans = {name: {**one, "drained_pods": {"evict": [f"ml/on-{name}"], "wait for": []}} for name in ("a", "b")}
    assert report.render(plans, diff=False).splitlines()[2:4] == ["      a: evict ml/on-a", "      b: evict ml/on-b"]


def test_a_missing_consent_comes_last_and_once():
    asking = plan(serving(variables={"gpu_driver_version": "580.65.06"}))
    plans = {"a": asking, "b": asking}
    assert report.lacks_only_consent([], plans)
    plans["c"] = {"refusals": ["Cause.\nRemedy."]}
    lines = report.refusals([], plans).splitlines()
    assert not report.lacks_only_consent([], plans)
    assert (lines[0], lines[2], lines[4]) == ("Nothing was changed. 2 problems to mend first:", "c: Cause.", "a, b:")
    assert lines[-1] == "This run needs your consent. To give it, add: -e gpu_allow_drain=true"
