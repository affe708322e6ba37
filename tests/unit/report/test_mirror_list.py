"""The list of what an inventory fetches from outside."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import new_cluster
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.mirror_list import images, listing, render

from tests.unit import clusters
from tests.unit import hosts as host_builders
from tests.unit.clusters import cluster, node
from tests.unit.hosts import bare, our_record, serving, standalone, system

MIRRORS = {"gpu_driver_mirror": "http://m/d", "gpu_toolkit_mirror": "http://m/t", "gpu_image_registry": "m:5000/k"}
INSTALLER = "580.178.04/NVIDIA-Linux-x86_64-580.178.04.run"


def founding(**variables):
    host = bare(variables=variables, control_plane=True)
    return listing.gather([host], new_cluster.target([host.name], [host.name], {host.name: host}, {}))


def sources(listed, kind):
    return {entry["source"]: entry["upstream"] for entry in listed[kind]}


def packages(listed):
    return {name for entry in listed["packages"] for name in entry["names"]}


def test_each_thing_has_its_place_upstream_and_on_the_mirror():
    listed = founding(**MIRRORS, gpu_cuda_toolkits="12.8.1")
    assert listed["gaps"] == []
    assert sources(listed, "files")[f"http://m/d/{INSTALLER}"] == f"https://us.download.nvidia.com/tesla/{INSTALLER}"
    assert any("/12.8.1/local_installers/" in url for url in sources(listed, "files"))
    assert {
        "m:5000/k/coredns:v1.14.2": "registry.k8s.io/coredns/coredns:v1.14.2",
        "m:5000/k/pause:3.10.2": "registry.k8s.io/pause:3.10.2",
        "m:5000/k/library/python:3.12.11-slim-bookworm": "docker.io/library/python:3.12.11-slim-bookworm",
        "m:5000/k/nvidia/k8s-device-plugin:v0.20.0": "nvcr.io/nvidia/k8s-device-plugin:v0.20.0",
        "m:5000/k/flannel-io/flannel:v0.29.0": "ghcr.io/flannel-io/flannel:v0.29.0",
    }.items() <= sources(listed, "images").items()
    assert "libnvidia-container/stable/deb/$(ARCH)  ->  http://m/t/stable/deb/$(ARCH)\n" in render.text(listed)


@pytest.mark.parametrize(
    "facts",
    [
        {},
        {"nvswitches": 6},
        {"packages": host_builders.installed(runc="1.1.5")},
        system("rocky rhel", "9.6", "5.14.0-570.el9.x86_64"),
    ],
)
def test_all_that_the_plan_needs_is_listed(facts):
    host = bare(variables={"gpu_cuda_toolkits": "12.8.1"}, **facts)
    planned, listed = clusters.plan(host), listing.gather([host], cluster())
    keys = {each.get("renewed_key_url") for work in planned["needs_packages"] for each in work["repositories"]} - {None}
    assert {need["url"] for need in planned["needs_files"]} | keys == set(sources(listed, "files"))
    assert {name for work in planned["needs_packages"] for name in [*work["install"], *work["optional"]]} == packages(
        listed
    )


def test_a_converged_host_lists_what_it_has_and_not_the_defaults():
    listed = listing.gather([serving(own_files=our_record(host_builders.DRIVER))], cluster(node()))
    assert {"nvidia-container-toolkit=1.19.1-1", "dkms", f"linux-headers-{host_builders.KERNEL}"} <= packages(listed)
    assert [entry["source"].split("/")[-2] for entry in listed["files"] if entry["sha256"]] == [host_builders.DRIVER]


def test_what_was_adopted_is_not_listed():
    listed = listing.gather([serving()], cluster(node()))
    assert not [url for url in sources(listed, "files") if url.endswith(".run")]
    assert not [name for name in packages(listed) if name.startswith(("kube", "dkms"))]


def test_servers_with_no_cluster_list_no_kubernetes():
    listed = listing.gather([standalone(), standalone(cards=[])], None)
    assert list(sources(listed, "images")) == ["docker.io/library/python:3.12.11-slim-bookworm"]
    assert "containerd.io=2.*" in packages(listed)


def test_the_users_own_have_no_upstream_and_show_no_secret():
    listed = founding(
        gpu_driver_url=f"https://m/{INSTALLER}?key=hunter2", gpu_device_plugin_image="m/k8s-device-plugin:1"
    )
    assert sources(listed, "files")[f"https://m/{INSTALLER}"] is None
    assert sources(listed, "images")["m/k8s-device-plugin:1"] is None
    assert "hunter2" not in str(listed)


def test_a_charts_images_come_from_rendering_it(host):
    host.program("helm", "echo '{spec: {template: {spec: {containers: [{image: \"m:5000/k/volcanosh/vc-x:v1\"}]}}}}'")
    listed = founding(**MIRRORS, gpu_class="volcano", gpu_helm_program=str(host.path("/bin/helm")))
    assert [(each["name"], each["version"]) for each in listed["charts"]] == [("volcano", "1.15.1")]
    assert sources(listed, "images")["m:5000/k/volcanosh/vc-x:v1"] == "docker.io/volcanosh/vc-x:v1"


@pytest.mark.parametrize(
    ("variables", "gap"),
    [
        ({"gpu_class": "volcano", "gpu_helm_program": "/absent"}, "The images of the chart volcano"),
        ({"gpu_kubeadm_version": "1.33.5"}, "kubeadm config images list"),
    ],
)
def test_what_cannot_be_known_is_said(variables, gap):
    listed = founding(**variables)
    assert gap in "".join(listed["gaps"])
    assert any("kube-apiserver" in name for name in sources(listed, "images"))


def test_two_makers_plugins_of_one_name_are_told_apart():
    given = host_builders.settings_of(gpu_image_registry="own.example")
    found = [images.upstream(f"own.example/{maker}/k8s-device-plugin:1", given) for maker in ("rocm", "nvidia")]
    assert found == ["docker.io/rocm/k8s-device-plugin:1", "nvcr.io/nvidia/k8s-device-plugin:1"]
