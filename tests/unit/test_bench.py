"""The counts behind the benchmarks, through the real ansible-playbook. Times are for `make bench`."""

import json

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.facts import Facts, Secrets

from tests.bench import figures
from tests.bench.generated_fleet import RECORDED
from tests.bench.recorded_runs import recorded
from tests.unit.hosts import typed

TEAM = {"gpu_node_labels": {"team": "a"}}


def labelled(fleet):
    return [name for name, node in fleet.cluster.lists["/api/v1/nodes"].items() if "team" in node["metadata"]["labels"]]


def test_a_figure_is_judged_by_its_medians_against_every_target():
    row = figures.Figure("job", "s", [9, 12, 500], [1, 3, 3], ratio=4, limit=10).row()
    assert (row["median"], row["ratio"], row["verdict"]) == ("12 s", "4.00", "MISSED")
    assert figures.Figure("job", "s", [12], [3], ratio=4).row()["verdict"] == "met"


def test_the_recorded_answer_has_todays_facts():
    assert typed(RECORDED["ansible_facts"]["gpu_node"], Facts) and typed(RECORDED["secrets"], Secrets)


@pytest.mark.parametrize(
    ("arguments", "variables", "says", "artifacts"),
    [
        (["site.yml"], {}, "Nothing to do on", ["gpufleet_plan", "gpufleet_result"]),
        (["playbooks/status.yml"], {"gpu_status_fail_on_drift": True}, "= Status =", ["gpufleet_status"]),
        (["site.yml", "--check"], {"gpu_class": "time_slicing", "gpu_replicas": 9}, "cordon and drain", []),
    ],
)
def test_api_requests_grow_only_by_pages_of_500(arguments, variables, says, artifacts):
    first_pages = []
    for size in (3, 18):  # 540 pods
        with recorded(size) as fleet:
            fleet.environment["ANSIBLE_SHOW_CUSTOM_STATS"] = "true"
            cost = fleet.succeeds(*arguments, "-e", json.dumps(variables), gpu_allow_drain=True).says(says, *artifacts)
        first_pages.append([each for each in cost.requests if "continue=" not in each])
    assert first_pages[0] == first_pages[1]
    assert "--check" in arguments or list(cost.tasks.values())[1:] == [1] * 17


def test_labels_take_no_task_on_a_host_and_reach_only_the_nodes_that_have_them():
    with recorded(5) as fleet:
        for name in ("node0002", "node0003", "node0004"):
            fleet.hosts[name] |= TEAM
        assert fleet.succeeds("site.yml", "--check").changed == {name: int(name[-1] >= "2") for name in fleet.hosts}
        assert labelled(fleet) == []
        cost = fleet.succeeds("site.yml")
        assert labelled(fleet) == ["node0002", "node0003", "node0004"]
    assert ([cost.tasks[name] for name in ("node0001", "node0003")], cost.changed["node0002"]) == ([1, 1], 1)


def test_a_problem_of_one_host_stops_those_that_have_none():
    with recorded(4) as fleet:
        fleet.hosts["node0003"]["gpu_replicas"] = "many"
        cost = fleet.run("site.yml", **TEAM).says("node0003: gpu_replicas")
        assert (cost.code, labelled(fleet), "= Result =" in cost.output) == (2, [], False)


def test_a_host_that_is_lost_stops_no_other():
    with recorded(3) as fleet:
        (fleet.answers / "node0000").unlink()
        cost = fleet.run("site.yml", **TEAM).says("No route to host", "node0000 - - - - UNREACHABLE")
        assert (cost.code, labelled(fleet)) == (4, ["node0001", "node0002"])


def test_a_lost_host_does_not_bring_back_the_plan_of_an_earlier_playbook():
    with recorded(3) as fleet:
        (fleet.answers / "node0000").unlink()
        plays = [{"import_playbook": "gpufleet.k8s.site", "vars": each} for each in ({}, TEAM)]
        (twice := fleet.folder / "twice.yml").write_text(json.dumps(plays))
        assert (fleet.run(twice).code, labelled(fleet)) == (4, ["node0001", "node0002"])
