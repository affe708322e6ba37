"""When the initramfs is rebuilt: for the blacklist, and for a copy of the old module."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.nvidia_driver import holders, kernel

from tests.unit.clusters import plan
from tests.unit.hosts import DRIVER, KERNEL, bare, our_record, serving
from tests.unit.run.test_jobs import UPGRADE

BLACKLIST = plan(bare())["nvidia_driver"]["blacklist"]


def steps(host):
    return plan(host)["nvidia_driver"]["steps"]


@pytest.mark.parametrize(
    ("files", "again"),
    [
        ({**BLACKLIST, **our_record(DRIVER)}, False),
        (our_record(DRIVER), True),
        ({kernel.BLACKLIST: "# emptied\n", **our_record(DRIVER)}, True),
        ({**BLACKLIST, **our_record(UPGRADE["gpu_driver_version"])}, True),
    ],
    ids=["ours", "no blacklist", "an edited blacklist", "a takeover that was cut off"],
)
def test_an_upgrade_rebuilds_for_the_blacklist_unless_our_own_install_has(files, again):
    assert ("blacklist" in steps(serving(variables=UPGRADE, own_files=files))) == again


def test_a_first_install_that_was_cut_off_rebuilds_again():
    assert "blacklist" in steps(bare(own_files={**BLACKLIST, **our_record(DRIVER)}))


def test_a_copy_of_the_old_module_is_looked_for_after_the_install():
    layer = plan(serving(variables=UPGRADE, own_files={**BLACKLIST, **our_record(DRIVER)}))["nvidia_driver"]
    assert layer["steps"].index("install") < layer["steps"].index("initramfs")
    assert layer["initramfs"] == {"tool": "update-initramfs", "kernels": [KERNEL]}


def test_so_it_is_by_the_run_that_finishes_a_cut_off_upgrade():
    stopped = {holders.STOPPED: '{"format": 1, "units": ["nvidia-persistenced"]}'}
    assert steps(serving(own_files=stopped)) == ["resume", "initramfs"]


def test_a_new_host_has_no_old_module_and_some_hosts_have_no_initramfs():
    assert "initramfs" not in steps(bare()) + steps(serving(variables=UPGRADE, driver__initramfs_tool=""))
