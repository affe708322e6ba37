"""The pins, and the Kubernetes and containerd that are chosen from them."""

import hashlib
from datetime import date

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common import packages
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime import planner as runtime
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import new_cluster
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.preflight import availability
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model import pins, specs

from lab import downloads, layout
from lab.standins import cuda
from tests.unit.clusters import assert_refused, cluster, founding, host_plan, plan, texts
from tests.unit.hosts import bare, installed, running, serving, standalone, system

EL7 = system("centos rhel", "7", "3.10.0-1160.el7.x86_64")
UBUNTU = system("ubuntu debian", "24.04")
CGROUP_V1 = {"system__cgroup_version": 1}


def containerd(version):
    return running("containerd", version, {"default": "runc", "systemd_cgroup": {}})


def runtime_packages(result):
    return list(result["container_runtime"]["packages"]["install"])


@pytest.mark.parametrize(
    ("worker", "version", "why"),
    [
        ({}, "1.36.8", ""),
        (containerd("2.2.4"), "1.36.8", ""),
        (containerd("1.7.28"), "1.35.8", "1.36.8 wants containerd 2.2, and gpu1 has 1.7.28"),
        (containerd("1.6.20"), "1.34.11", "1.35.8 wants containerd 1.7.28, and gpu1 has 1.6.20"),
        (CGROUP_V1, "1.34.11", "1.35.8 does not start on cgroup v1, which gpu1 has"),
        (system("rocky rhel", "8.10"), "1.34.11", "gpu1 has 1.6"),
    ],
)
def test_a_new_cluster_gets_the_newest_release_that_every_host_can_run(worker, version, why):
    hosts = {"cp1": bare("cp1", control_plane=True), "gpu1": bare(**worker)}
    new = new_cluster.target(["cp1"], list(hosts), hosts, {})
    (step,) = (text for text in texts(plan(hosts["cp1"], new)).splitlines() if "cluster" in text)
    assert step.startswith(f"create a Kubernetes {version} cluster")
    assert why in step
    assert plan(hosts["gpu1"], new)["refusals"] == []


def test_a_named_release_stands_with_a_warning_if_it_has_ended():
    result = founding(bare(variables={"gpu_kubeadm_version": "1.33.4"}))
    assert "create a Kubernetes 1.33.4 cluster\n" in texts(result)
    assert "Kubernetes 1.33 reached its end of life" in " ".join(result["notes"])


@pytest.mark.parametrize(
    ("facts", "variables", "kubernetes", "package"),
    [
        ({}, {}, "1.30.3", "containerd.io=2.*"),  # 1.6 has no CDI
        ({}, {"gpu_containerd_source": "Distribution"}, "1.34.3", "containerd"),
        ({}, {"gpu_manage_repositories": False}, "1.34.3", "containerd"),
        ({"packages": installed(runc="1.1.5")}, {}, "1.34.3", "containerd"),
        (UBUNTU, {}, "1.35.8", "containerd"),
        (UBUNTU, {}, "1.36.8", "containerd.io=2.*"),
        (system("debian", "13"), {}, "1.35.8", "containerd.io=2.*"),
        (CGROUP_V1, {"gpu_class": "gpu_manager"}, "1.34.3", "containerd"),
        (CGROUP_V1 | system("rocky rhel", "9.6"), {"gpu_class": "gpu_manager"}, "1.34.3", "containerd.io=1.*"),
    ],
)
def test_a_bare_hosts_containerd(facts, variables, kubernetes, package):
    assert runtime_packages(plan(bare(variables=variables, **facts), cluster(version=kubernetes))) == [package]


def test_dockers_repository_is_for_the_hosts_release_and_its_docker_goes_with_its_containerd():
    result = host_plan(
        standalone({"gpu_runtime": "docker"}, packages={"containerd.io": {"version": "2.3.5"}}, **UBUNTU)
    )
    assert runtime_packages(result) == ["docker-ce"]
    assert result["container_runtime"]["packages"]["repositories"][0]["text"].endswith("/linux/ubuntu noble stable\n")


@pytest.mark.parametrize(
    ("host", "kubernetes", "words"),
    [
        (bare(**containerd("1.7.28")), "1.38.0", "needs containerd 2.0 or later, but 1.7.28 is installed"),
        (bare(variables={"gpu_containerd_source": "distribution"}), "1.38.0", "1.6.20 is what this host would get"),
        (bare(**CGROUP_V1), "1.35.0", "does not start on cgroup v1"),
        (bare(**EL7), "1.32.3", "stops on a kernel before 4.19"),
        (bare(**system("rocky rhel", "8.10", "4.18.0-553.el8_10.x86_64")), "1.33.4", "SystemVerification"),
    ],
)
def test_a_pair_that_does_not_fit_is_refused(host, kubernetes, words):
    assert_refused(plan(host, cluster(version=kubernetes)), words)


@pytest.mark.parametrize(("kubernetes", "waived"), [("1.31.4", []), ("1.34.3", []), ("1.32.3", ["SystemVerification"])])
def test_an_old_kernel_passes_where_kubeadm_lets_it(kubernetes, waived):
    host = bare(variables={"gpu_kubeadm_ignore_preflight_errors": waived}, **EL7)
    assert plan(host, cluster(version=kubernetes))["refusals"] == []


@pytest.mark.parametrize(("facts", "key"), [({}, "deb/Release.key"), (EL7, "rpm/repodata/repomd.xml.key")])
def test_the_key_comes_from_the_newest_release_and_its_variable_is_named_if_that_has_expired(facts, key):
    work = plan(bare(**facts), cluster(version="1.30.3"))["kubeadm"]["packages"]
    (repository,) = work["repositories"]
    assert repository["renewed_key_url"] == f"https://pkgs.k8s.io/core:/stable:/v1.37/{key}"
    complaint = f"W: GPG error: {repository['uris'][0].rstrip('/')} InRelease: EXPKEYSIG 234654DA9A296436"
    assert (
        "Set gpu_kubeadm_key_url" in availability.package_refusals([work], {"failed": True, "complaint": complaint})[0]
    )
    named = plan(bare(variables={"gpu_kubeadm_key_url": "https://m/key"}, **facts))["kubeadm"]["packages"]
    assert named["repositories"][0]["key_url"] == "https://m/key"
    assert "renewed_key_url" not in named["repositories"][0]


@pytest.mark.parametrize(
    ("product", "version", "words"),
    [
        ("kubernetes", "1.34.11", "Kubernetes 1.34 reached its end of life on 2026-10-27"),
        ("kubernetes", "1.18.8", "Kubernetes 1.18 is past its end of life"),
        ("driver", "590.48.01", "Driver branch 590 reached"),
        ("driver", "470.256.02", "Driver branch 470 is past"),
        *(("kubernetes", version, None) for version in ("1.35.0", "1.99.0")),
        *(("driver", version, None) for version in ("580.65.06", "620.70.10", "")),
    ],
)
def test_end_of_life(product, version, words):
    said = pins.ended(product, version, date(2026, 12, 29))
    assert words in said if words else not said


@pytest.mark.parametrize(("kubernetes", "tag"), [("1.37.3", "3.10.2"), ("1.35.8", "3.10.1"), ("1.18.8", "3.2")])
def test_pause(kubernetes, tag):
    assert runtime.pause_image(cluster(version=kubernetes)).endswith(f":{tag}")


def test_no_spec_has_a_pin_of_its_own():
    options = [each for spec in specs.by_owner().values() for each in spec["options"].items()]
    assert [name for name, spec in options if name.endswith(("_image", "_version")) and "default" in spec] == []


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_the_default_driver_and_cudas_installers_have_checksums(machine):
    result = host_plan(standalone({"gpu_cuda_toolkits": "11.8,12.4,13.0.2"}, system__machine=machine))
    assert [len(need["sha256"]) for need in result["needs_files"] if "dest" in need] == [64] * 4


def test_the_labs_inventory_has_the_checksums_of_its_installers():
    lab = yaml.safe_load((layout.CHECKOUT / "inventories/lab/group_vars/all.yml").read_bytes())
    for name, versions, text in (
        ("gpu_driver_checksums", downloads.DRIVERS, downloads.driver_installer),
        ("gpu_cuda_checksums", cuda.RELEASES, downloads.cuda_installer),
    ):
        assert lab[name] == {each: hashlib.sha256(text(each).encode()).hexdigest() for each in versions}


def test_a_future_node_gets_the_same_containerd_from_host_yml_as_from_site_yml():
    assert runtime_packages(host_plan(bare(**system("debian", "13")))) == ["containerd.io=2.*"]
    assert runtime_packages(host_plan(standalone(**system("debian", "13")))) == ["containerd"]


def test_a_node_that_joined_earlier_gets_the_renewed_key_with_any_install():
    uri = "https://pkgs.k8s.io/core:/stable:/v1.33/deb/"
    ours = {"file": "/etc/apt/sources.list.d/gpufleet-kubernetes.list", "lines": [1], "uri": uri, "suite": "/"}
    host = serving(variables={"gpu_toolkit_version": "1.20.2"}, sources=[{**ours, "key": "/k", "usable": True}])
    renewed = packages.query(plan(host)["needs_packages"], {})["repositories"][0]
    assert (renewed["uris"], "/v1.37/" in renewed["renewed_key_url"]) == ([uri], True)
