"""Which hosts share a build of the module, and which of them downloads for the others."""

import pytest

from tests.unit.clusters import cluster, node
from tests.unit.hosts import KERNEL, bare, holder, kernel_state, serving
from tests.unit.run.test_jobs import UPGRADE, run


def plans(*hosts):
    return run("", list(hosts), cluster(*(node(host.name) for host in hosts if host.joined)))["hosts"]


def prebuilt(*hosts):
    return [name for name, plan in plans(*hosts).items() if "prebuild" in plan["nvidia_driver"]]


def test_new_hosts_share_only_with_their_like():
    assert prebuilt(bare("a"), bare("b"), bare("c", {"gpu_driver_version": "570.211.01"})) == ["a", "b"]


def test_a_serving_node_builds_beforehand_even_alone():
    recipe = plans(serving("a", UPGRADE))["a"]["nvidia_driver"]["prebuild"]
    assert [each["kernel"] for each in recipe["tarballs"]] == [KERNEL]
    assert "nvidia" in recipe["unload"]
    assert not {"--dkms", "--no-nouveau-check"} & set(recipe["flags"])


def test_the_installer_that_brings_no_module_is_told_too_of_a_nouveau_that_stays():
    plan = plans(serving("a", UPGRADE, driver__rivals={"nouveau": 2}))["a"]
    assert "--no-nouveau-check" in plan["nvidia_driver"]["prebuild"]["flags"]


@pytest.mark.parametrize(
    "variables",
    [{"gpu_driver_share_build": "false"}, {"gpu_driver_version": "470.256.02"}, {"gpu_driver_method": "nvidia"}],
)
def test_what_is_never_shared(variables):
    assert prebuilt(bare("a", variables), bare("b", variables)) == []


@pytest.mark.parametrize(("flag", "shared"), [("--no-opengl-files", True), ("--no-drm", False)])
def test_a_flag_that_may_change_the_module_is_a_doubt(flag, shared):
    plan = plans(serving("a", {**UPGRADE, "gpu_driver_extra_args": [flag]}))["a"]
    assert (flag in plan["nvidia_driver"].get("prebuild", {}).get("flags", [])) == shared
    assert any(flag in note for note in plan["notes"]) != shared


def test_no_package_is_installed_beside_running_gpu_containers():
    facts = {"driver__kernels": {KERNEL: kernel_state("550.163.01", headers=False)}}
    assert prebuilt(serving("a", UPGRADE, **facts)) == ["a"]
    assert prebuilt(serving("a", UPGRADE, driver__holders=[holder("pod")], **facts)) == []


def test_one_host_fetches_an_installer_for_those_that_share():
    found = plans(bare("own", {"gpu_share_downloads": False}), bare("a"), bare("b"))
    needs = [need for plan in found.values() for need in plan["needs_files"] if "dest" in need]
    assert [(need["shared"], need["fetches"]) for need in needs] == [(False, False), (True, True), (True, False)]
    assert not any(need["shared"] for need in plans(bare("a"))["a"]["needs_files"])
