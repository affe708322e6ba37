"""The operator's own tasks in maintenance.yml."""

import pytest

from tests.scenarios.harness.hosts import ROOT
from tests.unit.action.task import Task
from tests.unit.clusters import assert_refused, cluster, node
from tests.unit.hosts import DRIVER, KERNEL, changed, dkms, kernel_state, serving
from tests.unit.layers.scheduler_policy.test_planner import control_node, control_plane
from tests.unit.run.test_jobs import one, out, run

NEXT = "6.1.0-30-amd64"
UPDATED = {
    "driver__next_boot": NEXT,
    "driver__kernels": {KERNEL: kernel_state(DRIVER), NEXT: kernel_state(headers=False)},
}


def test_the_example_runs_on_a_drained_canary_first_and_the_node_comes_back():
    variables = {"gpu_maintenance_tasks": str(ROOT / "examples/maintenance/update.yml"), "gpu_max_unavailable": 2}
    variables |= {"gpu_maintenance_reboot": True, "gpu_allow_reboot": True}
    result = run("maintenance", [serving(name, variables, **UPDATED) for name in ("gpu1", "gpu2")])
    plan = result["hosts"]["gpu1"]
    assert (result["batches"], plan["refusals"], plan["job"]["steps"]) == ([1, 2], [], ["own_tasks", "reboot"])
    assert (plan["service"]["drain"], plan["verify"]["steps"], plan["job"]["ends_maintenance"]) == (
        True,
        ["prove"],
        True,
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "can't be read"),
        (b"- a: [", "not valid YAML (line 1)"),
        (b"", "not a list of tasks"),
        (b"name: a", "not a list of tasks"),
        (b"- hosts: all", "is a playbook"),
        (b"#" * 2_000_000, "larger than 1 MiB"),
        (b"[" * 100_000, "not valid YAML"),
        (b"\xef\xbb\xbf---\r\n# a\r\n- debug: {msg: !unsafe '{{'}\r\n", None),
    ],
    ids=["missing", "damaged", "empty", "a mapping", "a playbook", "huge", "deep", "as Windows saves it"],
)
def test_a_file_that_ansible_would_not_take_is_refused_before_any_drain(tmp_path, content, words):
    if content is not None:
        (tmp_path / "tasks.yml").write_bytes(content)
    result = one("maintenance", {"gpu_maintenance_tasks": str(tmp_path / "tasks.yml")})
    if words:
        assert_refused(result, "gpu_maintenance_tasks", words)
    else:
        assert result["refusals"] == []


def test_a_kernel_that_they_installed_gets_its_headers_and_module_or_there_is_no_reboot():
    assert Task(serving()).succeeds("plan_next_boot")["plan"]["steps"] == []
    plan = Task(serving(), serving(**UPDATED)).succeeds("plan_next_boot")["plan"]
    assert f"linux-headers-{NEXT}" in plan["prerequisites"]["install"]
    assert plan["builds"] == [["dkms", "install", f"nvidia/{DRIVER}", "-k", NEXT]]
    Task(serving(**UPDATED, driver__dkms=dkms())).fails("plan_next_boot", "DKMS can't build one")


def test_a_node_that_is_out_for_other_work_is_not_patched_or_opened():
    variables = {"gpu_maintenance_tasks": str(ROOT / "examples/maintenance/update.yml")}
    assert one("maintenance", variables, cluster(out(maintenance=True)))["steps"] == []


def test_control_planes_never_reboot_together_or_while_the_quorum_hangs_on_them():
    variables = {
        "gpu_maintenance": "back",
        "gpu_maintenance_reboot": True,
        "gpu_allow_reboot": True,
        "gpu_max_unavailable": 3,
    }
    planes, workers = ("cp1", "cp2", "cp3"), ("gpu1", "gpu2", "gpu3")
    hosts = [*(control_plane(name, variables) for name in planes), *(serving(name, variables) for name in workers)]
    items = [*map(control_node, planes), *map(node, workers)]
    result = run("maintenance", hosts, cluster(*items))
    assert (result["batches"], result["refusals"]) == ([1, 1, 3, 1], [])
    items[2] = changed(items[2], {"status__conditions": []})
    assert_refused(run("maintenance", hosts, cluster(*items)), "While cp3 is not Ready, a reboot of cp1, cp2")
