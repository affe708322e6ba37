"""The same upgrade, with the controller killed at each step."""

import signal

import pytest

from tests.scenarios import upgrading, watch
from tests.scenarios.harness.fleet import SABOTEUR
from tests.scenarios.upgrading import UPGRADE

pytestmark = pytest.mark.long

HOSTS, INVENTORY, LAB_OPTIONS = upgrading.HOSTS, upgrading.INVENTORY, upgrading.LAB_OPTIONS


def test_each_run_goes_on_from_where_the_last_was_killed(fleet):
    upgrading.build(fleet)
    kills = fleet.folder / "kills"
    kills.write_text("")
    watch.start_on_nodes()
    while (outcome := fleet.run(env={**SABOTEUR, "SABOTEUR_KILLS": str(kills)}, **UPGRADE)).code:
        assert outcome.code == -signal.SIGKILL, kills.read_text() + outcome.output[-5000:]
    print(kills.read_text())
    steps = ("a snapshot", "the new kubeadm", "during gpufleet.k8s.kubeadm : Run kubeadm", "Restart kubelet on", "Take")
    assert all(step in kills.read_text() for step in steps)
    upgrading.assert_upgraded(fleet)
