"""Real dnf, signed rpm repositories and firewalld, through to a proven node."""

from tests.scenarios.harness import COMPUTED, get, shell, taints

HOSTS = ("cp1", "el1")


def test_enforcing_selinux_stops_the_run_before_any_change(fleet):
    fleet.inventory("cp1", "el1 gpu_class=exclusive")
    outcome = fleet.refuses(HOSTS, gpu_toolkit_version="1.99.0")
    outcome.says("el1: SELinux is enforcing", "el1: dnf does not offer nvidia-container-toolkit 1.99.0-1")


def test_it_joins_and_serves(fleet):
    fleet.inventory("cp1", "el1 gpu_class=exclusive gpu_kubeadm_selinux=permissive").succeeds().says(COMPUTED)
    node = get("node", "el1")
    assert (node["status"]["allocatable"]["nvidia.com/gpu"], taints(node)) == ("1", [])
    assert shell("el1", "getenforce; grep ^SELINUX= /etc/selinux/config").split() == [
        "Permissive",
        "SELINUX=permissive",
    ]
    for lasting in ("", "--permanent"):
        assert "10250/tcp" in shell("el1", f"firewall-cmd {lasting} --list-ports")
    assert "vault" in shell("el1", "dnf --quiet list installed kernel-devel")
    assert node["status"]["nodeInfo"]["containerRuntimeVersion"].startswith("containerd://2.")
    assert "RSA/" in shell("el1", "rpm --query --info kubelet")
    assert shell("el1", "rpm --query kernel-core") == "kernel-core-" + shell("el1", "uname -r")


def test_a_second_run_changes_nothing(fleet):
    fleet.changes_nothing(HOSTS)


def test_an_update_of_the_system_does_not_move_the_toolkit(fleet):
    outcome = fleet.succeeds("--limit", "el1", gpu_toolkit_version="1.19.1", gpu_allow_drain=True)
    outcome.says("replacing 1.20.2", COMPUTED)
    offered = shell("el1", "dnf --quiet check-update", check=False)
    assert "kernel-core" in offered
    assert "nvidia" not in offered
