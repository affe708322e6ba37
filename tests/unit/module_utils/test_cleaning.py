"""Removing things from a host, and waiting for what another run left running on it."""

import fcntl

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import cleaning, machine


def test_links_go_and_what_they_lead_to_stays(host):
    kept = host.write("/srv/data/file", "theirs")
    host.write("/etc/gpufleet-a/deep/file", "ours")
    host.path("/etc/gpufleet-b").symlink_to(kept.parent)
    assert [cleaning.clean(host.machine, [], [], ["/etc/gpufleet-*"]) for __ in range(2)] == [True, False]
    assert (host.machine.glob("/etc/*"), kept.read_text()) == ([], "theirs")


def test_nothing_goes_if_a_command_fails(host):
    host.program("kubeadm", "echo busy; exit 1")
    record = host.write("/record", "")
    with pytest.raises(machine.HostError, match="busy"):
        cleaning.clean(host.machine, [["kubeadm", "reset"]], [], ["/record"])
    assert record.exists()


def test_a_run_waits_for_what_is_still_changing_the_host(host):
    machine.settle(host.machine, 0)
    assert not host.machine.exists(machine.BUSY)
    with host.write(machine.BUSY, "").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        with pytest.raises(machine.HostError, match="another run"):
            machine.settle(host.machine, 0)
    machine.settle(host.machine, 0)
