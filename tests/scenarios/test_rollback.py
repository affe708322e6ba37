"""A change that fails leaves the node serving as before, or closed with the true reason."""

import contextlib
import json
import re
import time

import pytest

from tests.scenarios.harness.cluster import (
    deploy,
    example_runs,
    get,
    kubectl,
    offers,
    out_of_service,
    protected,
    running,
)
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import (
    SETTINGS,
    eventually,
    fault,
    loaded,
    no_containers_under,
    reboot,
    shell,
    written,
)

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1")
INVENTORY = ("cp1", "gpu1 gpu_class=exclusive")
FIRST, OTHER = "580.178.04", "570.211.01"
DRAIN = {"gpu_allow_drain": True}
PACKAGES = {**DRAIN, "gpu_driver_method": "nvidia", "gpu_driver_takeover": True}
RUNFILE = {**DRAIN, "gpu_driver_method": "runfile", "gpu_driver_takeover": True}
ABSENT = {"gpu_device_plugin_image": f"{SETTINGS['gpu_image_registry']}/nvidia/k8s-device-plugin:absent"}
SWITCH = {"playbook": "switch_class", "gpu_new_class": "time_slicing"}
NODE = ("--limit", "gpu1")
INITRAMFS = "/boot/initrd.img-$(uname -r)"
WHOLE = {"nvidia.com/gpu": 2}


def no_compiler_for(version):
    make = f"""#!/bin/sh
[ "$1" = -C ] && cd "$2"
grep -qs {version} nvidia.c && echo 'nv.c:1:1: error: implicit declaration' && exit 2
exec /usr/bin/make "$@"
"""
    return written("gpu1", "/usr/local/bin/make", make)


@contextlib.contextmanager
def undisturbed():
    eventually(lambda: running("train"))
    before = running("train")
    yield
    assert (running("train"), out_of_service("gpu1")) == (before, None)


def assert_as_before(fleet, driver=FIRST, offered=None, **variables):
    assert (out_of_service("gpu1"), loaded("gpu1"), offers("gpu1")) == (None, driver, offered or WHOLE)
    fleet.changes_nothing(["gpu1"], *NODE, **variables)


def module_at_boot():
    return json.loads(shell("gpu1", f"cat {INITRAMFS}"))["nvidia"]


def test_a_node_serves(fleet):
    fleet.succeeds().says(COMPUTED)
    deploy("train", "gpu1", 1)


@pytest.mark.parametrize(
    "how", [RUNFILE, {**RUNFILE, "gpu_driver_share_build": False}, PACKAGES], ids=["shared", "alone", "packages"]
)
def test_a_driver_that_does_not_compile_costs_no_drain(fleet, how):
    with undisturbed(), no_compiler_for(OTHER):
        outcome = fleet.fails(*NODE, **how, gpu_driver_version=OTHER)
    outcome.says("the present one is untouched", "error: implicit declaration", "/var/log/gpufleet-build.log")
    assert loaded("gpu1") == FIRST
    assert "implicit declaration" in shell("gpu1", "cat /var/log/gpufleet-build.log")


def test_a_failed_install_shows_its_own_error_and_not_the_last_ones_log(fleet):
    shell("gpu1", "echo 'ERROR: of an earlier install' >> /var/log/nvidia-installer.log")
    with written("gpu1", "/etc/apt/apt.conf.d/99-fail", 'DPkg::Pre-Invoke {"false";};\n'):
        outcome = fleet.fails(*NODE, **PACKAGES, gpu_driver_version=OTHER)
    outcome.says("The driver could not be installed", "DPkg::Pre-Invoke", f"Driver {FIRST} is back, and proven")
    assert "earlier install" not in outcome.output
    assert_as_before(fleet)


def test_an_initramfs_that_is_not_rebuilt_brings_the_driver_back_that_it_has(fleet):
    shell("gpu1", "mkdir -p /etc/initramfs-tools; echo nvidia > /etc/initramfs-tools/modules; update-initramfs -u")
    with written("gpu1", "/usr/local/sbin/update-initramfs", "#!/bin/sh\necho 'No space left on device' >&2; exit 1"):
        outcome = fleet.fails(*NODE, **RUNFILE, gpu_driver_version=OTHER)
    outcome.says("No space left on device", f"Driver {FIRST} is back, and proven", "Mend this before a reboot")
    assert module_at_boot() == FIRST
    with undisturbed():
        fleet.succeeds(*NODE).says("rebuild the initramfs if it has a copy of the old module")
    assert_as_before(fleet)


def test_an_old_module_that_a_boot_loaded_is_taken_out_of_the_initramfs_before_the_next(fleet):
    shell("gpu1", f"sed -i s/{FIRST}/{OTHER}/ {INITRAMFS}")
    reboot("gpu1")
    fleet.refuses(["gpu1"], *NODE, **DRAIN).says(f"{FIRST} is installed but {OTHER} is loaded", "gpu_allow_reboot")
    fleet.succeeds(*NODE, **DRAIN, gpu_allow_reboot=True).says(COMPUTED)
    assert module_at_boot() == FIRST
    assert_as_before(fleet)


def test_a_nouveau_that_has_none_of_the_cards_costs_an_install_no_reboot(fleet):
    with fault("gpu1", "nouveau-busy"):
        shell("gpu1", "modprobe nouveau; rm /etc/modprobe.d/gpufleet-blacklist.conf")
        fleet.succeeds(*NODE, **PACKAGES, gpu_driver_version=FIRST).says("disable nouveau", COMPUTED)
        assert "nouveau" in shell("gpu1", "lsmod")


def test_packages_are_removed_only_for_a_driver_that_builds_and_come_back_if_it_fails_its_proof(fleet):
    with undisturbed(), no_compiler_for(OTHER):
        fleet.fails(*NODE, **RUNFILE, gpu_driver_version=OTHER).says("the present one is untouched")
    with no_containers_under("gpu1", OTHER):
        outcome = fleet.fails(*NODE, **RUNFILE, gpu_driver_version=OTHER, gpu_proof_timeout=35)
    outcome.says(f"Driver {FIRST} is back, and proven", "Still waiting after 3", "its event says")
    assert FIRST in shell("gpu1", "dpkg-query --show nvidia-open")
    assert_as_before(fleet)


def test_a_toolkit_that_does_not_work_is_put_back(fleet):
    hook = "! dpkg-query --show nvidia-container-toolkit | grep -q 1.19.1 || rm /usr/bin/nvidia-container-runtime"
    before = shell("gpu1", "dpkg-query --show nvidia-container-toolkit").split()[1].partition("-")[0]
    with written("gpu1", "/etc/apt/apt.conf.d/99-break", f'DPkg::Post-Invoke {{"{hook}";}};\n'):
        fleet.fails(*NODE, **DRAIN, gpu_toolkit_version="1.19.1").says(f"Toolkit {before} is back, and proven")
    assert_as_before(fleet)


def test_a_plugin_whose_image_is_missing_is_put_back_at_once(fleet):
    begun = time.monotonic()
    with undisturbed():
        outcome = fleet.fails(*NODE, **ABSENT, gpu_proof_timeout=600)
    outcome.says("Waiting will not help", "Failed to pull image", "The class exclusive is back, and proven")
    assert time.monotonic() - begun < 240
    assert_as_before(fleet)


def test_a_drain_that_fails_again_stops_no_plugin_and_leaves_no_new_one_in_wait(fleet):
    plugin = ("pods", "-n", "kube-system", "-l", "gpufleet/plugin", "-o", "name")
    before = kubectl("get", *plugin)
    kubectl("taint", "node", "gpu1", "gpufleet/unproven:NoSchedule")  # as a run that was cut off leaves it
    with protected("train"):
        outcome = fleet.fails(*NODE, **DRAIN, **ABSENT, gpu_driver_version=OTHER, gpu_drain_timeout=2)
    assert "rolled back" not in outcome.says("a PodDisruptionBudget protects it").output
    assert kubectl("get", *plugin) == before
    assert "absent" not in kubectl("get", "daemonsets", "-n", "kube-system", "-o", "wide")
    fleet.succeeds(*NODE)


def test_a_pod_that_was_made_from_the_same_template_is_not_replaced(fleet):
    for change in ("A=1", "A-"):
        kubectl("set", "env", "-n", "kube-system", "daemonset/gpufleet-exclusive", change)
    assert_as_before(fleet)


def test_a_class_that_does_not_serve_is_taken_back_and_its_image_forgotten(fleet):
    labels = get("node", "gpu1")["metadata"]["labels"]
    fleet.fails(*NODE, **SWITCH, **ABSENT).says("The class exclusive is back, and proven")
    assert get("node", "gpu1")["metadata"]["labels"] == labels
    assert "time-slicing" not in kubectl("get", "daemonsets", "-n", "kube-system")
    assert_as_before(fleet)
    example_runs("exclusive", "gpu1")


def test_pods_that_the_cluster_would_not_admit_are_refused_in_preflight(fleet):
    with undisturbed():
        kubectl("label", "namespace", "kube-system", "pod-security.kubernetes.io/enforce=restricted")
        outcome = fleet.refuses(["gpu1"], *NODE, "--check", **SWITCH)
        kubectl("label", "namespace", "kube-system", "pod-security.kubernetes.io/enforce-")
        outcome.says("would not admit the pod of gpufleet-time-slicing", "violates PodSecurity")
        kubectl("create", "quota", "few", "-n", "kube-system", "--hard=pods=1")
        outcome = fleet.refuses(["gpu1"], *NODE, **SWITCH)
        kubectl("delete", "quota", "few", "-n", "kube-system")
        outcome.says("exceeded quota: few")


def test_under_a_quota_on_requests_a_switch_works(fleet):
    kubectl("delete", "deployment", "train")
    kubectl("create", "quota", "cpu", "-n", "kube-system", "--hard=requests.cpu=100,requests.memory=100Gi")
    fleet.succeeds(*NODE, **SWITCH).says(COMPUTED)
    kubectl("delete", "quota", "cpu", "-n", "kube-system")


def test_a_chart_is_rolled_back_by_helm(fleet):
    chart = {"gpu_class": "mps", "gpu_device_plugin_method": "helm", **DRAIN}
    fleet.succeeds(*NODE, **chart)
    fleet.fails(*NODE, **chart, **ABSENT).says("The class mps is back, and proven")
    assert_as_before(fleet, offered={"nvidia.com/gpu.shared": 8}, **chart)


def test_a_node_stays_closed_with_both_reasons_if_the_way_back_fails_too(fleet):
    with fault("gpu1", "wrong-result"):
        fleet.fails(*NODE, **SWITCH).says("Rolling back failed too")
    assert re.search("failed: .*wrong.*Rolling back failed too", out_of_service("gpu1"), re.S)
    assert get("node", "gpu1")["spec"]["unschedulable"]
    fleet.succeeds(*NODE, **DRAIN)
    assert (out_of_service("gpu1"), offers("gpu1")) == (None, WHOLE)
