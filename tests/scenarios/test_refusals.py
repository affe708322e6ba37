"""Bad input on bare hosts stops the run before any change, with the cause and the remedy."""

from tests.scenarios.harness.hosts import SETTINGS, shell

HOSTS = ("cp1", "gpu1", "gpu2", "gpu4", "noheaders", "plain1")


def test_every_problem_of_every_host_is_shown_together(fleet):
    shell("gpu2", "mkdir -p /etc/containerd; cat > /etc/containerd/config.toml", stdin="version = 2\n[plugins\n")
    fleet.inventory(
        "cp1 gpu_class=exclusiv",
        "plain1 gpu_class=exclusive",
        f"gpu1 gpu_class=exclusive gpu_driver_checksum=sha256:{'0' * 64}",
        "gpu2 gpu_class=exclusive gpu_driver_version=440.33.01",
        "gpu4 gpu_class=exclusive gpu_allow_reboot=false",
        "noheaders gpu_class=exclusive",
    )
    fleet.refuses(HOSTS).says(
        "Nothing was changed. 7 problems",
        "cp1: gpu_class is 'exclusiv', which this release does not know. Did you mean exclusive?",
        "plain1: This host has no NVIDIA card",
        "Remove its gpu_class",
        "gpu1: The checksum of",
        "Check gpu_driver_checksum",
        "gpu2: Driver 440.33.01 is too old for the A100 (Ampere). Set gpu_driver_version to 450 or later",
        "gpu2: /etc/containerd/config.toml is not valid TOML",
        "line 2",
        "Mend the file",
        "gpu4: The plan is to reboot, because nouveau is in use, but a reboot needs consent. Set gpu_allow_reboot=true",
        "noheaders: apt does not offer linux-headers-6.1.0-0-custom",
        "upgrade the kernel and reboot",
    )


def test_a_version_that_the_repository_lacks(fleet):
    fleet.inventory("cp1", "gpu1 gpu_class=exclusive")
    fleet.refuses(["cp1", "gpu1"], gpu_toolkit_version="1.99.0", gpu_kubeadm_version="1.34.99").says(
        "gpu1: apt does not offer nvidia-container-toolkit 1.99.0-1",
        "Check gpu_toolkit_version",
        "cp1, gpu1: apt does not offer kubeadm 1.34.99",
    )


def test_a_release_whose_copy_of_the_key_has_expired(fleet):
    mirror = SETTINGS["gpu_kubeadm_mirror"] + "-ended"
    fleet.inventory("cp1").succeeds("--check", gpu_kubeadm_mirror=mirror).says("install kubeadm")
    expired = f"{mirror}/core:/stable:/v1.34/deb/Release.key"
    outcome = fleet.refuses(["cp1"], gpu_kubeadm_mirror=mirror, gpu_kubeadm_key_url=expired)
    outcome.says("EXPKEYSIG", "Set gpu_kubeadm_key_url")


def test_an_installer_on_the_controller_is_checked_too(fleet):
    installer = fleet.folder / "NVIDIA-Linux-x86_64-580.178.04.run"
    installer.write_text("<html>404</html>")
    fleet.inventory("cp1", "gpu1 gpu_class=exclusive")
    outcome = fleet.refuses(["cp1", "gpu1"], gpu_driver_file=str(installer), gpu_driver_checksum="a" * 64)
    outcome.says(f"The checksum of {installer} is", "Check gpu_driver_checksum and gpu_driver_file")


def test_an_inventory_or_limit_that_matches_no_host_fails(fleet):
    (fleet.folder / "hosts.ini").write_text("[kube-node]\ngpu1 gpu_class=exclusive\n")
    fleet.fails().says("no host in [kube_control_plane] or [kube_node]", "Its groups are: kube-node")
    fleet.inventory("cp1", "gpu1", "[other]", "plain1")
    fleet.fails("--limit", "plain1").says("--limit plain1 matches no host in", "Correct the limit")


def test_no_cluster_is_created_while_a_host_may_be_in_one(fleet):
    fleet.inventory("cp1", "gpu1 ansible_port=1")
    fleet.refuses(["cp1"], "--limit", "cp1").says("gpu1 could not be read", "so a cluster may exist")
    fleet.inventory("cp1", "gpu1 gpu_class=exclusive")
    fleet.refuses(["gpu1"], "--limit", "gpu1").says("There is no cluster yet", "Add cp1 to --limit")
