"""The operator's own tasks in maintenance.yml."""

import pytest

from tests.scenarios.harness import ROOT
from tests.unit.action.task import Task
from tests.unit.clusters import assert_refused
from tests.unit.hosts import DRIVER, KERNEL, dkms, kernel_state, serving
from tests.unit.run.test_jobs import one, run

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
