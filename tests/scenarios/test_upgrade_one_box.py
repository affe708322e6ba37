"""An upgrade of a control plane that has GPU pods itself, with HAMi's scheduler and a new containerd."""

import pytest

from lab.layout import KUBERNETES, PREVIOUS_KUBERNETES
from tests.scenarios import upgrading
from tests.scenarios.harness.cluster import get
from tests.scenarios.harness.fleet import COMPUTED, SABOTEUR
from tests.scenarios.harness.hosts import on_host, shell
from tests.scenarios.upgrading import UPGRADE

pytestmark = pytest.mark.long

HOSTS, LAB_OPTIONS = ("gpu1",), upgrading.LAB_OPTIONS
INVENTORY = ("gpu1", "gpu1 gpu_class=hami")
NEW = {**UPGRADE, "gpu_upgrade_containerd": True}


def node():
    found = get("node", "gpu1", host="gpu1")
    versions = found["status"]["nodeInfo"]
    return versions["kubeletVersion"][1:], versions["containerRuntimeVersion"][:14], found["spec"].get("unschedulable")


def test_a_kubelet_that_does_not_start_is_rolled_back(fleet):
    fleet.succeeds(gpu_kubeadm_version=PREVIOUS_KUBERNETES)
    assert node() == (PREVIOUS_KUBERNETES, "containerd://1", None)
    sabotage = on_host(
        "gpu1", "sh", "-c", "test -e /root/once || { touch /root/once; ln -sf /bin/false /usr/bin/kubelet; }"
    )
    env = {**SABOTEUR, "SABOTEUR_TASK": "Restart kubelet on its new version", "SABOTEUR_COMMAND": sabotage}
    fleet.fails(**NEW, env=env, gpu_proof_timeout=90).says(f"Kubelet {PREVIOUS_KUBERNETES} is back, and proven")
    assert node() == (PREVIOUS_KUBERNETES, "containerd://2", None)


def test_the_next_run_finishes_it_and_hamis_scheduler_has_followed(fleet):
    fleet.succeeds(**NEW).says(COMPUTED)
    assert node() == (KUBERNETES, "containerd://2", None)
    scheduler = get("deployment", "-n", "kube-system", "gpufleet-hami-scheduler", host="gpu1")
    assert f"kube-scheduler:v{KUBERNETES}" in str(scheduler["spec"]["template"]["spec"]["containers"])
    assert shell("gpu1", "apt-mark showhold").count("kube") == 3
    fleet.changes_nothing(HOSTS)
