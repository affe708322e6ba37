"""A V100, a T4 on kernel 3.10 with only Python 3.6, and a Blackwell card, in one inventory on ansible-core 2.16."""

import hashlib
import re
import subprocess

from lab.downloads import driver_installer
from tests.scenarios.harness.hosts import ROOT, SETTINGS, shell

HOSTS = ("gpu3", "old1", "blackwell")
# Here the lab has a quick stand-in for driver 550, which the built-in checksum would refuse.
MIRROR = {"gpu_driver_mirror": SETTINGS["gpu_driver_mirror"] + "-standin"}
STAND_IN = hashlib.sha256(driver_installer("550.163.01").encode()).hexdigest()


def test_a_newer_core_names_the_one_that_the_old_host_needs(fleet):
    fleet.servers("gpu3", f"old1 gpu_driver_checksum={STAND_IN}", "blackwell")
    if "core 2.16" not in subprocess.check_output([fleet.python, "-m", "ansible", "adhoc", "--version"], text=True):
        fleet.refuses(["gpu3"], **MIRROR).says("old1: The host can't be read", "Use ansible-core 2.16 for this host")
    assert shell("old1", "ls /usr/bin/python*; python3 -V").split()[-1].startswith("3.6.")


def test_each_gets_the_driver_that_fits_and_the_plan_says_why(fleet):
    subprocess.run(["make", "--silent", ".venv/oldest/.ready"], cwd=ROOT, check=True)
    fleet.python = ROOT / ".venv/oldest/bin/python"
    outcome = fleet.succeeds(**MIRROR)
    outcome.says(
        "install driver 580.178.04 (proprietary modules)",
        "the Tesla V100 (Volta) needs the proprietary kernel modules",
        "install driver 550.163.01 (proprietary modules)",
        "580.178.04 needs kernel 4.15 or later, not 3.10.0",
        "the RTX PRO 6000 (Blackwell) needs the open kernel modules",
        "unload nova_core",
    )
    assert len(re.findall(r" containerd +proven$", outcome.output, re.M)) == 3
    assert [shell(host, "modinfo -F license nvidia").strip() for host in HOSTS] == ["NVIDIA", "NVIDIA", "Dual MIT/GPL"]


def test_a_second_run_changes_nothing(fleet):
    fleet.changes_nothing(HOSTS, **MIRROR)
