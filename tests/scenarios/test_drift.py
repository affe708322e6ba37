"""A converged run trusts nothing that an earlier one saw: drift in any layer is found, and mended."""

import pytest

from tests.scenarios.harness.cluster import example_runs
from tests.scenarios.harness.hosts import shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "share1")
INVENTORY = ("cp1", "share1 gpu_class=gpushare gpu_gpushare_unit=GiB gpu_cuda_toolkits=12.8")
KUBECTL = "kubectl --kubeconfig=/etc/kubernetes/admin.conf --namespace=kube-system"
SCHEDULER = "/etc/kubernetes/scheduler-config.yaml"
# Each layer's host, the commands that make it drift, and one that succeeds only while it has not.
DRIFT = {
    "nvidia_driver": ("share1", "systemctl stop nvidia-persistenced", "systemctl is-active nvidia-persistenced"),
    "cuda": ("share1", "rm /usr/local/cuda", "/usr/local/cuda/bin/nvcc -V"),
    "container_toolkit": (
        "share1",
        "dpkg --remove --force-hold nvidia-container-toolkit",
        "dpkg -s nvidia-container-toolkit | grep 'ok installed'",
    ),
    "container_runtime": (
        "share1",
        "sed -i /default_runtime_name/d /etc/containerd/config.toml",
        "grep 'default_runtime_name = .nvidia' /etc/containerd/config.toml",
    ),
    "kubeadm": ("share1", "systemctl stop kubelet", "systemctl is-active kubelet"),
    "scheduler_policy": (
        "cp1",
        f"sed -i 's/bindVerb: bind/bindVerb: tie/' {SCHEDULER}",
        f"grep 'bindVerb: bind' {SCHEDULER}",
    ),
    "device_plugin": (
        "cp1",
        f"{KUBECTL} delete daemonset gpufleet-gpushare",
        f"{KUBECTL} get daemonset gpufleet-gpushare",
    ),
    "node_class": (
        "cp1",
        f"{KUBECTL} label node share1 gpushare-",
        f"{KUBECTL} get nodes --selector=gpushare=true | grep share1",
    ),
}


def holds(host, check):
    return shell(host, f"{check} >/dev/null && echo yes", check=False) == "yes\n"


def test_the_fleet_converges(fleet):
    fleet.succeeds()
    fleet.changes_nothing(HOSTS)


@pytest.mark.parametrize("layer", DRIFT)
def test_the_next_run_mends(fleet, layer):
    host, drifts, check = DRIFT[layer]
    shell(host, drifts)
    assert not holds(host, check)
    fleet.succeeds(gpu_allow_drain=True)
    assert holds(host, check)


def test_afterwards_it_serves_and_has_converged(fleet):
    example_runs("gpushare", "share1")
    fleet.changes_nothing(HOSTS)
