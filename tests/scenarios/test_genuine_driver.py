"""The driver role installs NVIDIA's own .run file, against Debian's real kernel headers."""

import pytest

from tests.scenarios.harness.hosts import lab, shell

pytestmark = pytest.mark.long

HOSTS = ("genuine", "native01", "native02")
DRIVERS_FILES = (
    "find /usr /etc /lib/modules/ -path /usr/lib/gpufleet-lab -prune -o ! -type d "
    r"\( -ipath '*nvidia*' -o -name 'libcuda*' \) -print | sort"
)


def test_dkms_has_the_module_and_a_card_that_is_not_there_fails_the_run(fleet):
    lab("genuine-driver")
    outcome = fleet.inventory("", "genuine").fails(
        playbook=fleet.playbook("genuine", "gpufleet.k8s.nvidia_driver"),
        gpu_driver_version="550.163.01",
    )
    kernel = shell("genuine", "uname -r").strip()
    assert f"nvidia/550.163.01, {kernel}, x86_64: installed" in shell("genuine", "dkms status")
    assert shell("genuine", "modinfo -F license nvidia") == "NVIDIA\n"
    # The installer exited 0, but NVIDIA's own nvidia-smi finds no card, and the role believes that.
    outcome.says("Driver 550.163.01 is installed, but nvidia-smi does not work")


def test_a_shared_build_gives_each_host_what_the_installer_does(fleet):
    role = fleet.servers(*HOSTS).playbook("native*", "gpufleet.k8s.nvidia_driver")
    outcome = fleet.fails(playbook=role, gpu_driver_version="550.163.01")
    outcome.says("takes the module that", "Driver 550.163.01 is installed, but nvidia-smi does not work")
    assert (outcome.output.count("builds the module of"), "built anew" in outcome.output) == (1, False)
    recipe = "grep -v '^#' /usr/src/nvidia-550.163.01/dkms.conf"
    for look in (DRIVERS_FILES, recipe, "dkms status", "modinfo -F license nvidia"):
        by_installer = set(shell("genuine", look).splitlines())
        for host in HOSTS[1:]:
            assert not sorted(set(shell(host, look).splitlines()) ^ by_installer)[:20], look


def test_either_way_nothing_is_left_of_it(fleet):
    fleet.succeeds(playbook=fleet.playbook("all", "gpufleet.k8s.nvidia_driver"), gpu_driver_state="absent")
    for host in HOSTS:
        left = shell(host, f"dkms status; {DRIVERS_FILES}").splitlines()
        assert not [path for path in left if "/linux-headers-" not in path], host
