"""What the operator reads."""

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
    assert lines[4].endswith("replacing 550.163.01, as named  [DISTURBS PODS]")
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
