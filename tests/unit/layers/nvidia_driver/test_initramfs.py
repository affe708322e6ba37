"""When the initramfs is rebuilt: for the blacklist, and for a copy of the old module."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils.store import BLACKLISTING_RECORD, OLD_MODULE_RECORD
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.nvidia_driver.kernel import BLACKLIST

from tests.unit.clusters import plan
from tests.unit.hosts import KERNEL, bare, serving
from tests.unit.run.test_jobs import UPGRADE

WRITTEN = plan(bare())["nvidia_driver"]["blacklist"]
DISABLED = {BLACKLIST: WRITTEN[BLACKLIST]}


def steps(host):
    return plan(host)["nvidia_driver"]["steps"]


@pytest.mark.parametrize(("files", "again"), [(DISABLED, False), ({}, True), ({BLACKLIST: "# emptied\n"}, True)])
def test_an_upgrade_rebuilds_for_the_blacklist_only_if_that_changes(files, again):
    assert ("blacklist" in steps(serving(variables=UPGRADE, own_files=files))) == again


def test_a_blacklist_that_may_not_be_in_the_initramfs_is_finished_by_any_run():
    assert list(WRITTEN) == [BLACKLISTING_RECORD, BLACKLIST]  # the order in which they are written
    assert steps(serving(own_files=WRITTEN)) == ["blacklist"]


def test_a_copy_of_the_old_module_is_looked_for_after_the_install_and_by_any_run_until_that_is_done():
    layer = plan(serving(variables=UPGRADE, own_files=DISABLED))["nvidia_driver"]
    assert (layer["steps"][-1], layer["initramfs"]) == ("initramfs", {"tool": "update-initramfs", "kernels": [KERNEL]})
    assert steps(serving(own_files={OLD_MODULE_RECORD: layer["files"][OLD_MODULE_RECORD]})) == ["initramfs"]


def test_a_new_host_has_no_old_module_and_some_hosts_have_no_initramfs():
    assert "initramfs" not in steps(bare()) + steps(serving(variables=UPGRADE, driver__initramfs_tool=""))


@pytest.mark.parametrize(("version", "told"), [("535.230.02", False), ("550.163.01", True)])
def test_an_installer_that_would_rebuild_it_is_told_not_to(version, told):
    flags = plan(bare(variables={"gpu_driver_version": version}))["nvidia_driver"]["flags"]
    assert ("--no-rebuild-initramfs" in flags) == told
