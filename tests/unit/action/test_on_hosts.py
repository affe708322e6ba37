"""The actions that change a host."""

import pytest
from ansible import constants
from ansible_collections.gpufleet.k8s.plugins.module_utils import store
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common.draft import LAYERS
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common.parcel import Parcel
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.nvidia_driver import apply
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet

from tests.unit.action.task import Task
from tests.unit.clusters import cluster, host_plan, node, plan
from tests.unit.hosts import A100, WORKING_TOOLKIT, bare, docker, gpu, serving, standalone, working_driver
from tests.unit.sharing import sharing

NEW = {"gpu_driver_version": "580.178.04", "gpu_allow_drain": True}


def test_only_optional_packages_that_are_on_offer_are_installed():
    task, planned = Task(bare()), plan(bare())
    work, setup = planned["nvidia_driver"]["prerequisites"], planned["package_setup"]
    for offered in ([], ["linux-headers-amd64"]):
        task.succeeds("change_packages", work=work, setup={**setup, "optional_packages": offered})
        assert task.calls[-1][1]["work"]["install"] == [*work["install"], *offered]
    assert not task.succeeds("change_packages", work={**work, "install": {}}, setup=setup)["changed"]


def test_the_drivers_packages_are_only_fetched_when_staged():
    task, planned = Task(bare()), plan(bare())
    task.succeeds("stage_packages", plan=planned["nvidia_driver"], setup=planned["package_setup"])
    assert [(name, given["stage"], "dkms" in given["work"]["install"]) for name, given in task.calls] == [
        ("packages", True, True)
    ]


@pytest.mark.parametrize(
    ("erases", "answer", "stops"),
    [
        (True, {"unresolved": "conflicting requests"}, False),
        (True, {"failed": True, "msg": "GPG check FAILED"}, True),
        (False, {"unresolved": "conflicting requests"}, True),
    ],
)
def test_staging_that_fails_stops_the_run_unless_the_old_packages_may_be_why(erases, answer, stops):
    planned = plan(bare())
    driver = planned["nvidia_driver"]
    driver |= {"remove_packages": driver["prerequisites"]} if erases else {}
    task = Task(bare(), answers={"packages": answer})
    assert task.run("stage_packages", plan=driver, setup=planned["package_setup"]).get("failed", False) == stops


def test_an_installer_is_delivered_only_if_a_host_has_fetched_it(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "DEFAULT_LOCAL_TMP", str(tmp_path))
    installer = {"url": "https://a.example/a.run", "sha256": "1", "dest": "/a.run"}
    task = Task(bare(), answers={"transfer": {"there": True}})
    assert task.succeeds("deliver_installer", installer=installer) == {"changed": False, "delivered": False}
    Parcel(installer["url"], "1").write_note(host="gpu2", sha256="1")
    assert task.succeeds("deliver_installer", installer=installer) == {"changed": False, "delivered": True}


def test_a_module_that_does_not_compile_leaves_the_present_driver_alone(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "DEFAULT_LOCAL_TMP", str(tmp_path))
    host = serving(variables=NEW)
    planned = fleet.plan([host], list(LAYERS), cluster(node()))["hosts"]["gpu1"]
    task = Task(host, answers={"dkms": {"key": "1", "broken": "cc: error"}})
    task.fails(
        "prebuild", "present one is untouched.*cc: error", plan=planned["nvidia_driver"], setup=planned["package_setup"]
    )


@pytest.mark.parametrize("unpacking", [{"changed": True}, {"changed": False}, {"failed": True, "msg": "disk full"}])
def test_the_installer_is_run_from_where_it_was_unpacked_or_else_as_it_came(monkeypatch, unpacking):
    monkeypatch.setattr(apply, "_obtain", lambda *arguments: "1")
    host = serving(variables=NEW)
    planned = fleet.plan([host], list(LAYERS), cluster(node()))["hosts"]["gpu1"]
    driver, task = planned["nvidia_driver"], Task(host, answers={"dkms": unpacking})
    unpacked, packed = [f"{driver['prebuild']['unpack_to']}/nvidia-installer"], ["sh", driver["installer"]]
    result = task.succeeds("prebuild", plan=driver, setup=planned["package_setup"])
    assert result["installer"] == (unpacked if unpacking.get("changed") else packed)


def test_a_config_that_came_with_its_package_is_merged_into():
    installed = serving(config="version = 2\n# theirs\n", toolkit_config="# theirs\n")
    task = Task(bare(), installed)
    result = task.succeeds("configure_runtime", plan=plan(bare())["container_runtime"])
    task.succeeds("configure_toolkit", isolate=True)
    runtime, toolkit = (given["files"][0]["content"] for __, given in task.calls)
    assert (
        "# theirs" in runtime
        and 'default_runtime_name = "nvidia"' in runtime
        and "nvidia" in result["diff"]["prepared"]
    )
    assert "# theirs" in toolkit and "as-volume-mounts = true" in toolkit


def test_docker_is_not_expected_to_list_its_own_shims_after_a_rollback():
    facts = {**working_driver(), **WORKING_TOOLKIT, **docker(containers=1)}
    facts["runtime__docker__loaded"]["names"] = ["io.containerd.runc.v2", "runc"]
    before = standalone(**facts)
    task = Task(before, standalone(daemon_json='{"runtimes": {}}', **facts))
    task.succeeds("begin_rollback", plan=host_plan(before))
    ((__, given),) = task.calls
    assert (given["files"][0]["content"], given["daemon"]["expected"]["names"]) == ("{}\n", ["runc"])


def test_a_container_must_see_every_card():
    host = serving()
    printed = {"changed": False, "toolkit": "cli-version: 1.19.1", "output": "GPU-1", "computed": "", "idle": []}
    arguments = {"runtime": plan(host)["container_runtime"], "in_service": True}
    assert (
        "saw 1 card(s)"
        in Task(host, answers={"container": printed}).succeeds("prove_container", **arguments)["evidence"]
    )
    Task(host, answers={"container": {**printed, "output": ""}}).fails("prove_container", "saw 0", **arguments)


def test_a_layout_is_believed_only_once_the_cards_show_it():
    def host(**state):
        listed = gpu(bus_id="00000000:3B:00.0", **state)
        return sharing("mig", {"gpu_mig_layout": "7g.40gb"}, device=A100, driver__smi__gpus=[listed])

    whole, split = host(), host(mig=True, instances=["7g.40gb"], devices=["7g.40gb"])
    assert Task(whole, whole, split).succeeds("split_cards")["changed"]
    assert not Task(split).succeeds("split_cards")["changed"]
    Task(whole).fails("split_cards", "did not take their layout")
    Task(split).fails("undo_layout", "did not take their layout", node_class="mig")
    bare_mode = host(mig=True, instances=[], devices=[])
    assert Task(whole).run("split_cards")["awaits_reboot"]
    assert Task(split, bare_mode).run("undo_layout", node_class="mig")["awaits_reboot"]
    assert "Reboot" not in Task(whole, bare_mode).run("split_cards")["msg"]  # which is rolled back
    assert "awaits_reboot" not in Task(split).run("undo_layout", node_class="mig")
    task = Task(split, split, whole)
    task.succeeds("undo_layout", node_class="mig")
    assert task.calls[-1][1]["work"] == {"paths": [store.LAYOUT_RECORD]}
