"""Reading packages and their sources, and changing them."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts import packages
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import HostError
from ansible_collections.gpufleet.k8s.plugins.module_utils.packages import manager, rpm

LIST = "/etc/apt/sources.list.d/a.list"
OURS = {"file": "/etc/ours.list", "text": "deb https://a /\n", "key_url": "", "ids": ["ours"]}


def apply(host, name="apt", **work):
    nothing = {
        key: [] for key in ("install", "remove", "hold", "keep_files", "still_wanted", "repositories", "adopted", "new")
    }
    manager.apply(host.machine, {"manager": name, "hold_version": "", "disable": {}, **nothing, **work})


def test_removed_packages_do_not_count(host):
    listing = "kubelet 1.34.3-1.1 hi \nnvidia-driver 535-1 rc \ndocker.io 5:26.1 ii \nvim 9 ii \n"
    host.program("dpkg-query", prints=listing)
    assert packages.installed(host.machine, ["debian"]) == {
        "kubelet": {"version": "1.34.3-1.1", "held": True},
        "docker.io": {"version": "26.1", "held": False},
    }


@pytest.mark.parametrize(
    ("name", "text", "entries"),
    [
        (
            "a.list",
            "#deb https://b /\ndeb [arch=amd64 signed-by=/k] https://a/$(ARCH) /\n",
            [("https://a/$(ARCH)", "/k")],
        ),
        ("a.list", "deb https://a / # ours\r\n\r\n", [("https://a", "")]),
        ("a.list", "<html>404</html>", [("", "")]),
        ("a.list.save", "deb https://a /", []),
        (
            "a.sources",
            "URIs: https://a\nSuites: /\nsigned-by: /k\n\nEnabled: no\nURIs: https://c\nSuites: /\n\n# URIs: https://d\n",
            [("https://a", "/k")],
        ),
        ("a.sources", "Types: deb\nURIs:\n https://a\n https://b\nSuites: /\n", [("https://a", ""), ("https://b", "")]),
    ],
)
def test_apt_sources(host, name, text, entries):
    host.write(f"/etc/apt/sources.list.d/{name}", text)
    assert [(source["uri"], source["key"]) for source in packages.apt_sources(host.machine)] == entries


def test_rpm_sources_are_the_enabled_ones(host):
    host.write(
        "/etc/yum.repos.d/a.repo", "[a]\nbaseurl = https://a/%7E\n[b]\nenabled=False\n[c]\nmirrorlist=https://c\n"
    )
    host.write("/etc/yum.repos.d/b.repo", "<html>")
    found = packages.rpm_sources(host.machine)
    assert [(source["id"], source["uri"]) for source in found] == [("a", "https://a/%7E"), ("c", "https://c")]


def test_sources_are_mended_with_a_backup_before_apt_runs(host):
    host.write(LIST, b"deb https://a /\r\n# caf\xe9\r\ndeb https://b /\r\n")
    host.program("apt-get", f"cat .{LIST} >> seen")
    apply(host, install=["a"], disable={LIST: [3]})
    assert host.path("/seen").read_bytes().startswith(b"deb https://a /\r\n# caf\xe9\r\n# deb https://b /\r\n")
    apply(host, install=["a"], disable={LIST: [3]})
    (backup,) = host.root.glob("var/lib/gpufleet/backups/*/a.list")
    assert backup.read_bytes().endswith(b"\ndeb https://b /\r\n")


@pytest.mark.parametrize(("name", "program"), [("apt", "apt-get"), ("dnf", "dnf")])
def test_a_repository_that_breaks_the_package_manager_goes_again(host, name, program):
    host.program(program, "echo 'bad signature' >&2; exit 100")
    with pytest.raises(HostError, match="bad signature"):
        apply(host, name, install=["a"], repositories=[OURS])
    assert not host.path(OURS["file"]).exists()


def test_a_users_file_outlives_the_package_that_owned_it(host):
    host.write("/etc/docker/daemon.json", '{"data-root": "/srv"}').chmod(0o600)
    host.program("apt-get", "/bin/rm -r etc/docker")
    apply(host, remove=["nvidia-docker2"], keep_files=["/etc/docker/daemon.json", "/etc/absent"])
    kept = host.path("/etc/docker/daemon.json")
    assert (kept.read_text(), kept.stat().st_mode & 0o777) == ('{"data-root": "/srv"}', 0o600)


def test_every_package_of_a_distributions_driver_is_held(host):
    for name in ("apt-get", "apt-mark"):
        host.program(name)
    host.program(
        "dpkg-query", prints="nvidia-smi 535.1-1 ii \nlibcuda1 535.1-1 ii \nlibnvidia-container1 1.20.0-1 ii \n"
    )
    apply(host, install=["nvidia-smi=535.*"], hold_version="535.")
    assert host.calls()[-1] == "apt-mark hold nvidia-smi libcuda1"


def test_dnf_gets_our_disabled_repository_and_versions_in_its_own_form(host):
    host.program("dnf")
    apply(host, "dnf", install=["kubeadm=1.34.3-*"], repositories=[OURS], adopted=["kubernetes"], disable=["base"])
    words = host.calls()[-1].split()
    assert words[-2:] == ["install", "kubeadm-1.34.3-*"]
    assert {"--enablerepo=ours", "--disablerepo=base", "--disableexcludes=kubernetes"} <= set(words)


def test_staging_fetches_under_the_plans_pins_and_writes_none_of_them(host):
    host.write("/etc/apt/preferences.d/ours", "old pin\n")
    host.write("/etc/apt/preferences.d/theirs", "their pin\n")
    coming = "Inst a [1-1] (1:2-1 Vendor:12/stable [amd64]) []\nInst b:i386 (2-1 localhost [i386])\n"
    host.program("apt-get", 'cat "${3#*=}"/* > pins', prints=coming)
    host.program("apt-config", prints="folder='/cache/'\n")
    query = {"manager": "apt", "install": ["a=2-*"], "pins": {"/etc/apt/preferences.d/ours": "new pin\n"}}
    files = manager.stage(host.machine, {**query, "repositories": [OURS], "disable": {}})
    assert files == ["/cache/a_1%3a2-1_amd64.deb", "/cache/b_2-1_i386.deb"]
    assert [("--download-only" in call, " -s " in call) for call in host.calls() if " install " in call] == [
        (True, False),
        (False, True),
    ]
    assert host.machine.read("/pins") == "new pin\ntheir pin\n"
    assert (host.machine.read("/etc/apt/preferences.d/ours"), host.path(OURS["file"]).exists()) == ("old pin\n", False)


@pytest.mark.parametrize("name", ["dnf", "yum"])
def test_rpms_are_staged_with_no_repository_added(host, name):
    host.program(name)
    manager.stage(host.machine, {"manager": name, "install": ["a=2-*"], "repositories": [OURS], "disable": {}})
    words = host.calls()[0].split()
    assert {"--downloadonly", "--setopt=keepcache=1", "--enablerepo=ours", "a-2-*"} <= set(words)
    assert ("--allowerasing" in words, host.path(OURS["file"]).exists()) == (name == "dnf", False)


@pytest.mark.parametrize(
    ("prints", "kind"),
    [
        ("(try to add '--skip-broken' to skip uninstallable packages)", rpm.UnresolvedError),
        ("GPG check FAILED", HostError),
    ],
)
def test_rpms_that_do_not_fit_are_told_from_those_that_can_not_be_had(host, prints, kind):
    host.program("dnf", "exit 1", prints=prints)
    with pytest.raises(HostError) as caught:
        manager.stage(host.machine, {"manager": "dnf", "install": ["a"], "repositories": [], "disable": {}})
    assert caught.type is kind


def test_a_version_that_only_dpkg_knows_can_not_be_fetched(host):
    policy = """a:
  Installed: 1-1
  Candidate: 2-1
  Version table:
     2-1 500 (phased 10%)
        500 https://repository.example/debian stable/main amd64 Packages
 *** 1-1 100
        100 /var/lib/dpkg/status
     1:0.9 -1
         -1 file:/srv/debs ./ Packages
"""
    host.program("apt-get")
    host.program("apt-cache", prints=policy)
    empty = {key: [] for key in ("install", "optional", "remove", "repositories")}
    found = manager.offers(host.machine, {**empty, "manager": "apt", "names": ["a"], "disable": {}})
    assert (found["versions"], found["fetchable"]) == ({"a": ["2-1", "1-1", "0.9"]}, {"a": ["2-1", "0.9"]})
