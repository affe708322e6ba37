"""The container toolkit, its repository, and the links in /dev/char."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import store
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_toolkit import planner as toolkit

from tests.unit.clusters import plan, texts
from tests.unit.hosts import bare, holder, installed, service, serving, system

STABLE = "https://nvidia.github.io/libnvidia-container/stable/deb/$(ARCH)"


def source(name, uri=STABLE, key="/k.gpg", usable=True):
    return {
        "file": f"/etc/apt/sources.list.d/{name}",
        "lines": [1],
        "uri": uri,
        "suite": "/",
        "key": key,
        "usable": usable,
    }


@pytest.mark.parametrize("facts", [{}, system("almalinux rhel", "8.10")], ids=["apt", "dnf"])
def test_all_four_packages_are_pinned(facts):
    work = plan(bare(**facts))["container_toolkit"]["packages"]
    assert list(work["install"]) == [f"{name}={toolkit.PINNED}-1" for name in toolkit.PACKAGES]
    assert len(work["hold"]) == 4


def test_old_toolkit_is_kept_and_reported():
    result = plan(serving(toolkit__version="1.13.5"))
    assert result["steps"] == []
    assert "gpu_toolkit_version" in result["notes"][0]


@pytest.mark.parametrize(
    ("sources", "disabled", "ours"),
    [
        ([], [], True),
        ([source("a.list")], [], False),
        ([source("gpufleet-nvidia-container-toolkit.list")], [], True),
        ([source("a.list", key=""), source("b.list")], ["a.list"], False),
        ([source("a.list"), source("b.sources", STABLE.replace("$(ARCH)", "amd64/"), "/b.gpg")], ["b.sources"], False),
        (
            [source("gpufleet-nvidia-container-toolkit.list", key="/ours"), source("z.list")],
            ["gpufleet-nvidia-container-toolkit.list"],
            False,
        ),
        (
            [source("nvidia-docker.list", "https://nvidia.github.io/nvidia-docker/ubuntu18.04/$(ARCH)")],
            ["nvidia-docker.list"],
            True,
        ),
        ([source("nvidia-docker.list", uri="", key="")], ["nvidia-docker.list"], True),
        ([source("a.list", usable=False)], ["a.list"], True),
        (
            [source("a.list", "https://a.example", ""), source("b.list", "https://a.example"), source("c.list", "")],
            [],
            True,
        ),
    ],
    ids=[
        "none",
        "adopted",
        "ours",
        "no key",
        "two keys",
        "ours gives way",
        "retired",
        "web page",
        "lost key",
        "not ours to mend",
    ],
)
def test_sources_that_would_break_apt(sources, disabled, ours):
    result = plan(bare(sources=sources))
    assert [path.rpartition("/")[2] for path in result["package_setup"]["disable_sources"]] == disabled
    assert bool(result["container_toolkit"]["packages"]["repositories"]) is ours
    assert texts(result).count("comment out") == len(disabled)


def test_sources_stay_where_nothing_is_installed_or_the_user_manages_them():
    broken = [source("nvidia-docker.list", uri="")]
    assert plan(serving(sources=broken))["steps"] == []
    result = plan(bare(variables={"gpu_manage_repositories": "false"}, sources=broken))
    assert result["package_setup"]["disable_sources"] == {}
    assert not any(work["repositories"] for work in result["needs_packages"])


def test_moving_off_nvidia_docker2_keeps_daemon_json_and_docker():
    packages = installed(nvidia_docker2="2.13.0-1", docker_ce="24.0.7")
    work = plan(bare(packages=packages))["container_toolkit"]["packages"]
    assert (work["remove"], work["still_wanted"]) == (["nvidia-docker2"], ["docker-ce"])
    assert work["keep_files"] == ["/etc/docker/daemon.json"]


@pytest.mark.parametrize(
    ("facts", "steps"),
    [
        ({"toolkit__linked": False}, ["links"]),
        ({"services__gpufleet-dev-char": service(mode="disabled")}, ["links"]),
        ({"services__gpufleet-dev-char": service(mode="masked"), "toolkit__linked": False}, []),
    ],
)
def test_the_links_are_made_without_disturbing_a_running_job(facts, steps):
    result = plan(serving(driver__holders=[holder("pod")], **facts))
    assert (result["container_toolkit"]["steps"], result["refusals"], result["service"]["drain"]) == (steps, [], False)


def test_a_package_that_we_installed_and_that_has_gone_is_put_back():
    rest = {"packages": {name: {"version": "1.19.1-1", "held": True} for name in toolkit.PACKAGES[1:]}}
    assert plan(serving(**rest))["container_toolkit"]["steps"] == []
    host = serving(**rest)
    host.facts["own_files"][store.PACKAGE_RECORD] = '{"format": 1, "installed": ["nvidia-container-toolkit"]}'
    assert "nvidia-container-toolkit=1.19.1-1" in plan(host)["container_toolkit"]["packages"]["install"]
