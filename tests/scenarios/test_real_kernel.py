"""The driver role on a QEMU guest with Debian's kernel: real modules, initramfs, GRUB, DKMS and reboots.

The tests run in order, each on what the one before left.
"""

import json
import os
import shlex
import subprocess
import sys

import pytest

from tests.scenarios.harness.fleet import Fleet
from tests.scenarios.harness.hosts import ROOT, eventually

pytestmark = pytest.mark.long

BLACKLIST = "etc/modprobe.d/gpufleet-blacklist.conf"
OLD_MODULE = "/var/lib/gpufleet/old-module.json"
SIGNER = "Key of the fleet"
KEYS = {"gpu_driver_signing_key": "/root/signing.pem", "gpu_driver_signing_certificate": "/root/signing.der"}
STATE = (
    "cat /proc/sys/kernel/random/boot_id; cut -d' ' -f1 /proc/modules | grep -E 'nouveau|nvidia';"
    "systemctl show --property=InvocationID nvidia-persistenced;"
    "find /etc /boot /usr/bin /usr/lib/modules /var/lib/dkms /var/lib/dpkg /var/lib/apt /var/lib/gpufleet "
    "/var/cache/apt /var/cache/gpufleet -xdev ! -type d -printf '%p %s %T@\\n' 2>/dev/null | sort"
)


class Guest:
    """The running guest, and a user's playbook for it."""

    def __init__(self, folder, version, installer, kernels):
        self.config, self.version, self.kernels = folder / "ssh_config", version, kernels
        self.fleet = Fleet(folder).inventory("", "guest")
        self.options = {
            "playbook": self.fleet.playbook("guest", "gpufleet.k8s.nvidia_driver"),
            "ansible_ssh_common_args": shlex.join(["-F", str(self.config)]),
            "ansible_ssh_timeout": 60,
            "gpu_driver_file": installer,
            **KEYS,
        }

    def shell(self, script, check=True):
        command = ["ssh", "-F", self.config, "guest", shlex.join(["sudo", "sh", "-c", script])]
        result = subprocess.run(command, input="", capture_output=True, text=True, timeout=900, check=False)
        assert not (check and result.returncode), f"{script}: {result.stdout}{result.stderr}"
        return result.stdout.strip()

    def converge(self, **variables):
        return self.fleet.succeeds(**self.options, **variables)

    def refuses(self, *phrases):
        before = self.shell(STATE)
        assert self.fleet.fails(**self.options).says(*phrases).changed == {"guest": 0}
        assert self.shell(STATE) == before

    def install(self, package):
        self.shell(f"DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends {package}")

    def reboot(self):
        read = "cat /proc/sys/kernel/random/boot_id"
        before = self.shell(read)
        self.shell("systemctl reboot", check=False)
        eventually(lambda: self.shell(read, check=False) not in ("", before), seconds=300)
        self.shell("systemctl is-system-running --wait")

    def boots(self):
        return len(json.loads(self.shell("journalctl --list-boots --output=json")))

    def modules(self):
        return {line.split()[0] for line in self.shell("cat /proc/modules").splitlines()}

    def card_driver(self):
        return self.shell("basename $(readlink /sys/bus/pci/devices/0000:00:10.0/driver)")

    def initramfs(self, kernel):
        return self.shell(f"lsinitramfs /boot/initrd.img-{kernel}")

    def in_dkms(self, kernel):
        return f"nvidia/{self.version}, {kernel}, x86_64: installed" in self.shell("dkms status")

    def signer(self, kernel):
        return self.shell(f"modinfo -k {kernel} -F signer nvidia")

    def assert_driver_runs_on(self, kernel):
        assert self.shell("uname -r") == kernel
        assert self.modules() & {"nouveau", "nvidia"} == {"nvidia"}
        assert self.card_driver() == "nvidia"
        assert self.shell("cat /sys/module/nvidia/version") == self.version
        assert self.shell("systemctl is-active nvidia-persistenced") == "active"


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    command = [*(["sudo"] if os.geteuid() else []), sys.executable, "-B", "-m", "lab.guest", folder]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        about = process.stdout.readline()
        assert about, "the guest did not start; the reason is on stderr"
        guest = Guest(folder, **json.loads(about))
        guest.shell(
            f"openssl req -x509 -newkey rsa:2048 -nodes -subj '/CN={SIGNER}' -outform DER "
            f"-keyout {KEYS['gpu_driver_signing_key']} -out {KEYS['gpu_driver_signing_certificate']}"
        )
        yield guest


def test_without_consent_to_a_reboot_nothing_changes(guest):
    assert guest.card_driver() == "nouveau"
    assert "is in use" in guest.shell("modprobe -r nouveau 2>&1", check=False)
    assert "/nouveau.ko" in guest.initramfs(guest.kernels[0])
    guest.refuses("nouveau is in use", "gpu_allow_reboot")


def test_one_reboot_frees_the_card_and_the_module_from_dkms_loads(guest):
    first = guest.kernels[0]
    assert guest.boots() == 1
    guest.converge(gpu_allow_reboot=True)
    assert guest.boots() == 2
    assert BLACKLIST in guest.initramfs(first)
    guest.assert_driver_runs_on(first)
    assert "nvidia_uvm" in guest.modules()
    assert guest.in_dkms(first)
    assert guest.shell("modinfo -F license nvidia") == "Dual MIT/GPL"
    assert guest.signer(first) == SIGNER


def test_a_second_run_changes_nothing(guest):
    before = guest.shell(STATE)
    assert guest.converge(gpu_allow_reboot=True).changed == {"guest": 0}
    assert guest.shell(STATE) == before


def test_dkms_builds_and_signs_the_module_for_a_new_kernel_by_itself(guest):
    second = guest.kernels[1]
    assert not guest.in_dkms(second)
    guest.install(f"linux-image-{second}")
    assert guest.in_dkms(second)
    assert guest.signer(second) == SIGNER


def test_the_driver_is_up_after_a_reboot_into_the_new_kernel(guest):
    guest.reboot()
    guest.assert_driver_runs_on(guest.kernels[1])
    guest.shell("modprobe nvidia_uvm")  # as the first program that uses CUDA does
    assert guest.converge().changed == {"guest": 0}


def test_the_role_gives_a_module_to_a_kernel_that_came_without_headers(guest):
    __, second, third = guest.kernels
    guest.install(f"linux-image-{third}")
    assert not guest.in_dkms(third)
    guest.converge()
    assert guest.in_dkms(third)
    assert guest.signer(third) == SIGNER
    guest.assert_driver_runs_on(second)


def test_after_an_upgrade_only_an_initramfs_that_has_the_module_is_rebuilt(guest):
    __, running, next_boot = guest.kernels
    modules, other = "/etc/initramfs-tools/modules", f"stat -c %z /boot/initrd.img-{next_boot}"
    guest.shell(f"echo nvidia >> {modules}; update-initramfs -u -k {running}; sed -i /^nvidia$/d {modules}")
    assert "/nvidia.ko" in guest.initramfs(running)
    guest.shell(f"echo '{json.dumps({'format': 1})}' > {OLD_MODULE}")  # as an upgrade that was cut off leaves it
    before = guest.shell(other)
    guest.converge()
    assert "/nvidia.ko" not in guest.initramfs(running)
    assert (guest.shell(other), guest.shell(f"ls {OLD_MODULE}", check=False)) == (before, "")


def test_a_key_that_the_kernel_would_reject_is_refused(guest):
    guest.shell("echo 1 > /sys/module/module/parameters/sig_enforce")
    guest.refuses("loads only signed modules", "without UEFI /root/signing.der can't be enrolled")
    assert "Key was rejected" in guest.shell("rmmod nvidia_uvm; modprobe nvidia_uvm 2>&1", check=False)


def test_removal_unloads_the_module_and_takes_the_blacklist_out_of_the_initramfs(guest):
    next_boot = guest.kernels[2]
    assert BLACKLIST in guest.initramfs(next_boot)
    assert "is in use" in guest.shell("rmmod nvidia 2>&1", check=False)
    guest.converge(gpu_driver_state="absent")
    assert "nvidia" not in guest.modules()
    assert guest.shell("dkms status; find /usr/lib/modules -name 'nvidia*.ko'") == ""
    assert BLACKLIST not in guest.initramfs(next_boot)
