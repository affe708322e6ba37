"""A cluster grows one node at a time, by every kind of credential, and no other node is touched."""

import base64
import hashlib
import json
import re
import urllib.request

import pytest
import yaml

from tests.scenarios.harness.cluster import get, kubectl, taints
from tests.scenarios.harness.hosts import SETTINGS, boot_id, fingerprint, lab, module_calls, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1", "gpu2", "gpu3", "gpu4", "plain1")
NODES = [*(f"gpu{number} gpu_class=exclusive" for number in range(1, 5)), "plain1"]


def serves(name, cards):
    node = get("node", name)
    return node["status"]["allocatable"]["nvidia.com/gpu"] == str(cards) and taints(node) == []


def test_a_kubeconfig_in_the_home_folder_is_never_used(fleet):
    home = fleet.folder / "home"
    (home / ".kube").mkdir(parents=True)
    (home / ".kube/config").write_text("{ any attempt to read this fails")
    fleet.inventory("cp1", *NODES)
    fleet.succeeds("--limit", "cp1,gpu1", env={"HOME": str(home), "KUBECONFIG": str(home / ".kube/config")})
    assert serves("gpu1", 2)

    # Nor is one that works, when there is no other.
    (home / ".kube/config").write_text(shell("cp1", "cat /etc/kubernetes/admin.conf"))
    fleet.inventory("", *NODES)
    outcome = fleet.refuses(
        ["gpu2"], "--limit", "gpu2", env={"HOME": str(home), "KUBECONFIG": str(home / ".kube/config")}
    )
    outcome.says("no credential for a cluster was given", "Set gpu_kubeconfig")


def test_limit_adds_a_node_and_touches_no_other(fleet):
    def others():
        pods = get("pods", "-A", "--field-selector=spec.nodeName!=gpu-03.lab.test")["items"]
        nodes = [get("node", name) for name in ("cp1", "gpu1")]
        return (
            fingerprint("cp1", "gpu1", "gpu2"),
            [module_calls(host) for host in ("gpu1", "gpu2")],
            sorted(pod["metadata"]["uid"] for pod in pods),
            [(node["spec"], node["metadata"]["labels"], node["metadata"]["annotations"]) for node in nodes],
        )

    before = others()
    outcome = fleet.inventory("cp1", *NODES).succeeds("--limit", "gpu3", "-vvvv", "--diff")
    assert others() == before
    assert serves("gpu-03.lab.test", 1)
    outcome.says("(proprietary modules)", "unload nouveau", "turn swap off")

    key = yaml.safe_load(shell("cp1", "cat /etc/kubernetes/admin.conf"))["users"][0]["user"]["client-key-data"]
    assert key[100:140] not in outcome.output
    logs = outcome.output + shell("gpu3", "journalctl --no-pager; cat /etc/kubernetes/*.conf")
    assert not re.search(r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b", logs)
    assert get("secrets", "-n", "kube-system")["items"] == []


def test_swap_stays_off(fleet):
    assert len(shell("gpu3", "cat /proc/swaps").splitlines()) == 1
    assert re.search(r"^# \S+\s+\S+\s+swap", shell("gpu3", "cat /etc/fstab"), re.M)
    assert shell("gpu3", "systemctl is-enabled swap.target var-swap2.swap", check=False).split() == [
        "masked",
        "disabled",
    ]


def test_a_kubeconfig_spares_ssh_to_the_control_plane_and_the_installer_can_be_a_file(fleet):
    kubeconfig = fleet.folder / "kubeconfig"
    kubeconfig.write_text(shell("cp1", "cat /etc/kubernetes/admin.conf"))
    installer = fleet.folder / "NVIDIA-Linux-x86_64-570.211.01.run"
    urllib.request.urlretrieve(f"{SETTINGS['gpu_driver_mirror']}/570.211.01/{installer.name}", installer)
    calls = module_calls("cp1")
    fleet.succeeds(
        *("--limit", "gpu2"),
        gpu_kubeconfig=str(kubeconfig),
        gpu_driver_file=str(installer),
        gpu_driver_checksum=hashlib.sha256(installer.read_bytes()).hexdigest().upper(),
    )
    assert module_calls("cp1") == calls
    assert serves("gpu2", 1)
    assert "nvidia/570.211.01" in shell("gpu2", "dkms status")


def test_a_token_as_awx_injects_it_joins_a_plain_worker(fleet):
    kubectl("create", "serviceaccount", "awx")
    kubectl("create", "clusterrolebinding", "awx", "--clusterrole=cluster-admin", "--serviceaccount=default:awx")
    cluster = yaml.safe_load((fleet.folder / "kubeconfig").read_text())["clusters"][0]["cluster"]
    (fleet.folder / "ca.crt").write_bytes(base64.b64decode(cluster["certificate-authority-data"]))
    credential = {
        "K8S_AUTH_HOST": cluster["server"],
        "K8S_AUTH_API_KEY": kubectl("create", "token", "awx").strip(),
        "K8S_AUTH_SSL_CA_CERT": str(fleet.folder / "ca.crt"),
        "K8S_AUTH_VERIFY_SSL": "True",
    }
    fleet.inventory("", *NODES).succeeds("--limit", "plain1", env=credential)
    node = get("node", "plain1")
    assert taints(node) == []
    assert "gpufleet/class" not in node["metadata"]["labels"]
    assert "nvidia" not in shell("plain1", "cat /etc/containerd/config.toml; dpkg-query -W")


def test_a_reboot_happens_with_consent(fleet):
    boot = boot_id("gpu4")
    fleet.inventory("cp1", *NODES).succeeds(
        "--limit", "gpu4", playbook="playbooks/exclusive.yml", gpu_allow_reboot="yes"
    )
    assert boot_id("gpu4") != boot
    assert serves("gpu4", 1)


def test_a_class_playbook_leaves_other_workers_alone_and_defaults_upgrade_nothing(fleet):
    calls = module_calls("plain1")
    outcome = fleet.succeeds(playbook="playbooks/exclusive.yml")
    assert not any(outcome.changed.values())
    assert module_calls("plain1") == calls
    assert re.search(r"gpu2 +1 x A100 \(Ampere\) +570.211.01 +exclusive +nvidia.com/gpu: 1 +Ready", outcome.output)


def test_an_unreachable_worker_fails_the_run_at_its_end(fleet):
    lab("down", "gpu4")
    outcome = fleet.fails(gpu_node_labels=json.dumps({"team": "a"}))
    assert re.search(r"gpu4 .* UNREACHABLE", outcome.output)
    assert get("node", "gpu1")["metadata"]["labels"]["team"] == "a"
    fleet.succeeds("--limit", "gpu1")
    assert "team" not in get("node", "gpu1")["metadata"]["labels"]
