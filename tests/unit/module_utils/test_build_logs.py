"""What is shown of a driver that did not install."""

import os
import shutil

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import build_logs

from tests.unit.module_utils.fake_root import FakeRoot

INSTALLER = "/var/log/nvidia-installer.log"
MAKE = "/var/lib/dkms/nvidia/580.178.04/build/make.log"


@pytest.fixture
def host(tmp_path):
    root = FakeRoot(tmp_path)
    root.path("/bin/tail").symlink_to(shutil.which("tail"))
    return root


def test_an_earlier_runs_log_is_left_out(host):
    os.utime(host.write(INSTALLER, "ERROR: long ago\nInstallation is now complete.\n"), (1, 1))
    assert build_logs.describe(host.machine, "No such file", 60).splitlines()[1:] == [
        "No such file",
        "It wrote no log.",
    ]


def test_the_first_errors_are_shown_with_the_place_of_the_rest(host):
    noise = "  cc -Werror=return-type -c nv-error.c\n" * 200
    host.write(MAKE, noise + "".join(f"nv.c:{line}:1: error: no such member\n" for line in range(50)) + noise)
    lines = build_logs.describe(host.machine, "Building\nERROR: The build failed.\n", 60).splitlines()
    assert lines[1:3] == ["ERROR: The build failed.", "nv.c:0:1: error: no such member"]
    assert (len(lines), lines[-1]) == (8, f"The rest is in {MAKE} on the host.")
