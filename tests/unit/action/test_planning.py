"""The actions that observe, plan and report."""

import json
from pathlib import Path

import pytest
from ansible.utils.display import Display
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import reading
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common.draft import LAYERS
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.preflight import availability
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet

from tests.unit.action.task import Task, observation
from tests.unit.cluster.fake_api import NODE
from tests.unit.clusters import GPU, cluster, node, plan
from tests.unit.hosts import DRIVER, bare, serving
from tools import collection


def test_every_action_is_run_by_a_test():
    tests = "".join(path.read_text() for path in Path(__file__).parents[1].rglob("test_*.py"))
    assert [name for name in collection.actions() if f'"{name.removeprefix("internal_")}"' not in tests] == []


def test_a_playbook_for_named_nodes_needs_a_limit():
    Task(serving()).fails("check_inventory", "Add --limit", job="maintenance")
    Task(serving(), ansible_limit="gpu1").succeeds("check_inventory", job="maintenance")


def test_an_observation_has_the_settings_their_problems_and_the_facts():
    seen = Task(serving(), gpu_class="MPS", gpu_replicas="many", gpu_alow_drain=True).succeeds("observe")
    assert (seen["settings"]["gpu_class"], seen["misspelt"]) == ("mps", {"gpu_alow_drain": "gpu_allow_drain"})
    assert seen["problems"][0].startswith("gpu_replicas") and seen["facts"] == serving().facts
    assert Task(serving(), gpu_class="mps").succeeds("observe", only_class="exclusive")["passed_over"]


def test_a_role_alone_plans_only_its_own_layer_and_keeps_to_an_approved_plan():
    planned = Task(bare()).succeeds("plan", layer="nvidia_driver")["hosts"]["gpu1"]
    assert ("install" in planned["nvidia_driver"]["steps"], planned["container_toolkit"]["steps"]) == (True, [])
    (refusal,) = Task(bare(variables={"gpu_only_as_planned": True})).succeeds("plan", layer="nvidia_driver")["refusals"]
    assert "gpufleet_plan is not the plan" in refusal


def test_a_download_that_does_not_answer_becomes_a_refusal():
    host = serving(variables={"gpu_driver_version": "580.178.04", "gpu_allow_drain": True})
    planned = {**plan(host), "needs_packages": []}
    availability.fetch_each_file_once({"gpu1": planned}, set())
    answers = {
        "probe": lambda downloads, **rest: {"downloads": [{"error": "404"}] * len(downloads), "missing_programs": []}
    }
    checked = Task(host, answers=answers, check_mode=True).succeeds("check_needs", plan=planned)
    assert "can't be fetched from this host: 404" in checked["refusals"][0]
    assert (checked["changed"], checked["needs_files"], bool(checked["installers"])) == (True, [], True)


def test_a_host_that_is_lost_or_unreadable_says_so_in_place_of_a_plan():
    seen = {key: value for key, value in observation(bare()).items() if key != "facts"}
    assert Task(bare(), __gpu_seen={**seen, "lost": "timed out"}).run("check_needs", plan={})["unreachable"]
    unread = Task(bare(), __gpu_seen={**seen, "error": "no Python", "advice": "Install it."})
    assert unread.succeeds("check_needs", plan={})["refusals"] == ["The host can't be read: no Python\nInstall it."]


@pytest.fixture
def shown(monkeypatch):
    lines = []
    monkeypatch.setattr(Display(), "display", lambda text, **style: lines.append(text))
    return lines


def artifact(result, name):
    return result["ansible_stats"]["data"][f"gpufleet_{name}"]


def fleet_of(host):
    return {
        **fleet.plan([host], list(LAYERS), cluster(node())),
        "misspelt": {},
        "observed": ["gpu1"],
        "checked": ["gpu1"],
    }


def test_a_missing_consent_is_published_and_shown_under_the_plan_that_needs_it(shown):
    planned = fleet_of(host := serving(variables={"gpu_class": "mps"}))
    published = artifact(
        Task(host, __gpu_plan=planned["hosts"]["gpu1"], __gpu_fleet=planned).succeeds("show_plan"), "plan"
    )
    assert "gpu_allow_drain" in published["refusals"][0] and "Plan" in shown[0] and "Refused" in shown[1]


def test_an_earlier_plan_of_a_host_that_now_has_no_work_is_not_shown(shown):
    earlier = fleet_of(serving(variables={"gpu_class": "mps"}))["hosts"]["gpu1"]
    Task(serving(), __gpu_plan=earlier, __gpu_fleet={**fleet_of(serving()), "checked": []}).succeeds("show_plan")
    assert "Nothing to do on 1 host." in shown[0]


def test_any_other_refusal_is_shown_in_place_of_the_plan(shown):
    planned = {**fleet_of(serving()), "refusals": ["Cause.\nRemedy."]}
    result = Task(serving(), __gpu_plan=planned["hosts"]["gpu1"], __gpu_fleet=planned).succeeds("show_plan")
    assert (result["missing_consent"], len(shown), "Refused" in shown[0]) == ("", 1, True)


def test_the_plan_is_shown_although_a_host_is_unreachable(shown):
    planned = {**fleet_of(serving()), "observed": ["gpu1", "gone"], "checked": ["gpu1", "gone"]}
    task = Task(serving(), __gpu_plan=planned["hosts"]["gpu1"], __gpu_fleet=planned)
    task.variables["hostvars"]["gone"] = {"__gpu_plan": {"unreachable": True, "msg": "timed out"}}
    assert artifact(task.succeeds("show_plan"), "plan")["refusals"] == []
    assert "Nothing to do on 1 host." in shown[0]


def test_the_result_has_the_clusters_own_counts(api, shown):
    api.store(NODE, node(gpus=4))
    planned = {**fleet_of(serving()), "credential": {"gpu_kubeconfig": None}}
    result = Task(serving(), api=api, __gpu_fleet=planned).succeeds("show_result", hosts_only=False)
    (row,) = artifact(result, "result")["nodes"]
    assert (row["resources"], row["state"], "Result" in shown[0]) == (f"{GPU}: 4", "Ready", True)


@pytest.mark.parametrize(
    ("action", "key", "variable"),
    [("show_status", "status", "gpu_status_json"), ("show_mirror_list", "mirror_list", "gpu_mirror_list_json")],
)
def test_a_report_is_returned_and_written_out(api, shown, monkeypatch, tmp_path, action, key, variable):
    monkeypatch.setattr(reading, "snapshot", lambda api: cluster(node()).snapshot)
    found = artifact(Task(serving(variables={variable: str(tmp_path / "out")}), api=api).succeeds(action), key)
    assert json.loads((tmp_path / "out").read_text()) == found
    assert DRIVER in str(found) or "nvidia-container-toolkit" in str(found)
