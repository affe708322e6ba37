"""Every supported system gets a whole plan, from its own packages and repositories."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import pythons

from tests.unit.clusters import cluster, plan
from tests.unit.hosts import bare, system

EL7 = "3.10.0-1160.119.1.el7.x86_64"
EL9 = "5.14.0-427.13.1.el9_4.x86_64"


def planned(facts, **more):
    result = plan(bare(**facts, nvswitches=6, **more), cluster(version="1.34.3"))
    assert result["refusals"] == []
    works = result["needs_packages"]
    repositories = "".join(each["text"] for work in works for each in work["repositories"])
    return result, {name for work in works for name in work["install"]}, repositories


@pytest.mark.parametrize(("machine", "folder"), [("x86_64", "x86_64"), ("aarch64", "sbsa")])
@pytest.mark.parametrize(
    ("family", "release", "manager", "repository"),
    [
        ("debian", "12", "apt", "debian12"),
        ("debian", "13", "apt", "debian13"),
        ("debian", "", "apt", "debian13"),
        *(("ubuntu debian", f"{year}.04", "apt", f"ubuntu{year}04") for year in (18, 20, 22, 24, 26)),
        ("ubuntu debian", "25.10", "apt", "ubuntu2404"),
        ("centos rhel fedora", "7", "yum", "rhel7"),
        ("rocky rhel centos fedora", "8.10", "dnf", "rhel8"),
        ("almalinux rhel centos fedora", "9.4", "dnf", "rhel9"),
        ("rhel fedora", "10.0", "dnf", "rhel10"),
    ],
)
def test_system(family, release, manager, repository, machine, folder):
    result, names, repositories = planned(system(family, release), system__machine=machine)
    assert {work["manager"] for work in result["needs_packages"]} == {manager}
    assert {"containerd", "containerd.io=1.*", "containerd.io=2.*"} & names
    assert f"/repos/{repository}/{folder}/" in repositories
    assert f"NVIDIA-Linux-{machine}-" in str(result["needs_files"])


@pytest.mark.parametrize(
    ("kernel", "headers"),
    [(EL9, "kernel-devel"), (EL9.replace("x86_64", "aarch64+64k"), "kernel-64k-devel")],
)
def test_enterprise_linux_gets_the_running_kernels_headers_and_no_newer_kernel(kernel, headers):
    __, names, repositories = planned(system("rocky rhel", "9.4", kernel))
    assert {f"{headers}=5.14.0-427.13.1.el9_4", f"{headers}-matched=5.14.0-427.13.1.el9_4"} <= names
    assert "/epel/9/Everything/$basearch/" in repositories


def test_centos_7_gets_the_vault_in_place_of_its_dead_mirrors():
    stock = {"file": "/etc/yum.repos.d/CentOS-Base.repo", "id": "base", "uri": "http://mirrorlist.centos.org/?repo=os"}
    result, __, repositories = planned(system("centos rhel", "7", EL7), sources=[stock])
    assert result["package_setup"]["disable_sources"] == ["base"]
    assert "https://vault.centos.org/7.9.2009/updates/$basearch/" in repositories
    assert "/archive/epel/7/$basearch/" in repositories


def test_the_hosts_own_epel_is_used():
    epel = {"file": "/etc/yum.repos.d/epel.repo", "id": "epel", "uri": "https://a.example/metalink?repo=epel-9"}
    assert "epel" not in planned(system("rocky rhel", "9.4", EL9), sources=[epel])[2]


@pytest.mark.parametrize(
    ("core", "listing", "error", "advice"),
    [
        ("2.19.3", "/usr/bin/python Python 2.7.5\n/usr/bin/python3 Python 3.6.8\n", "", "Use ansible-core 2.16"),
        ("2.22.0", "/usr/bin/python3 Python 3.8.10\n", "", "Use ansible-core 2.19"),
        ("2.16.14", "/usr/bin/python Python 2.7.5\n", "", "Install Python 3.6"),
        ("2.19.3", "/usr/bin/python3.9 Python 3.9.2\n", "SyntaxError", "ansible_python_interpreter=/usr/bin/python3.9"),
        ("2.19.3", "/usr/bin/python3 Python 3.11.2\n", "Missing sudo password", "sudo"),
    ],
)
def test_a_host_with_an_old_python_is_told_which_core_it_needs(core, listing, error, advice):
    assert advice in pythons.advice(core, listing, error)
