"""Starts the lab, and reads and breaks its hosts."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[3]
LAB_VARIABLES = ROOT / "inventories/lab/group_vars"
SETTINGS = yaml.safe_load((LAB_VARIABLES / "all.yml").read_bytes())

_LAB = [*(["sudo"] if os.geteuid() else []), sys.executable, "-B", "-m", "lab"]
_FILES = (
    "find /etc /usr /opt /boot /var/lib/dkms /var/lib/dpkg /var/lib/apt /var/lib/gpufleet /var/cache/apt "
    "/var/cache/dnf /var/lib/dnf /var/cache/gpufleet* "
    "-xdev ! -type d ! -name '*.pyc' -printf '%p %s %T@\\n' 2>/dev/null | sort"
)
_SERVICES = "systemctl show --property=Id,InvocationID containerd docker kubelet ssh nvidia-persistenced"


def lab(*arguments, stdin=None, check=True):
    command = [*_LAB, *arguments]
    result = subprocess.run(command, cwd=ROOT, input=stdin or "", capture_output=True, text=True, check=False)
    assert not (check and result.returncode), f"{arguments}: {result.stdout}{result.stderr}"
    return result.stdout


@contextlib.contextmanager
def started(*hosts):
    """Have a new lab of these hosts. With KEEP_LAB set, a lab that runs is used as it is, and stays."""
    keep = os.environ.get("KEEP_LAB")
    if not keep:
        lab("down")
    lab("up", *hosts)
    try:
        yield
    finally:
        if not keep:
            lab("down")


def checkout(folder):
    """Copy the working tree as git would check it out: with its links, and nothing that it ignores."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")[:-1]:
        if os.path.lexists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    return folder


def shell(host, script, stdin=None, check=True):
    return lab("exec", host, "sh", "-c", script, stdin=stdin, check=check)


def on_host(host, *words):
    """Return the line with which the controller's shell runs a command on a host."""
    return shlex.join([*_LAB, "exec", host, *words])


def fingerprint(*hosts):
    """Every system file's size and time, and which run of each service this is."""
    return {host: shell(host, f"{_FILES}; {_SERVICES}").splitlines() for host in hosts}


def assert_same(before):
    for host, lines in fingerprint(*before).items():
        differing = sorted(set(lines) ^ set(before[host]))[:20]
        assert not differing, f"{host} changed: {differing}"


def module_calls(host):
    """Count by the host's own log: every module call goes through sudo once."""
    return shell(host, "journalctl --sync; journalctl --no-pager _COMM=sudo").count("echo BECOME-SUCCESS")


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(1)


def boot_id(host, check=True):
    return shell(host, "cat /proc/sys/kernel/random/boot_id", check=check).strip()


def reboot(host):
    """Reboot a node behind Ansible's back, and wait until flannel has written its files again."""
    before = boot_id(host)
    shell(host, "systemctl reboot", check=False)
    eventually(lambda: boot_id(host, check=False) not in ("", before))
    eventually(lambda: shell(host, "cat /run/flannel/subnet.env", check=False))


def loaded(host):
    return shell(host, "nvidia-smi --query-gpu=driver_version --format=csv,noheader").split()[0]


@contextlib.contextmanager
def no_containers_under(host, version):
    """Have the nvidia runtime fail while that driver is loaded, and with it the proof."""
    program = "/usr/bin/nvidia-container-runtime"
    failing = f"""#!/bin/sh
case " $* " in *" create "*) grep -qs {version} /proc/driver/nvidia/version && exit 1;; esac
exec /opt/nvidia-container-runtime "$@"
"""
    shell(host, f"mv {program} /opt/; install /dev/stdin {program}", stdin=failing)
    try:
        yield
    finally:
        shell(host, f"mv /opt/nvidia-container-runtime {program}")


@contextlib.contextmanager
def written(host, path, text):
    shell(host, f"install /dev/stdin {path}", stdin=text)
    try:
        yield
    finally:
        shell(host, f"rm {path}")


@contextlib.contextmanager
def fault(host, name):
    shell(host, f"echo {name} >> /etc/lab/faults")
    try:
        yield
    finally:
        shell(host, f"sed -i /^{name}$/d /etc/lab/faults")
