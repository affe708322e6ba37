"""A cluster of three control planes over the years: its kubeconfig, certificates, patches and dead machines."""

import json
import subprocess
import time

import pytest

from lab import programs
from tests.scenarios.harness.cluster import deploy, get, kubectl, offers, out_of_service, running
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import SETTINGS, eventually, lab, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "cp2", "cp3", "node01", "node02")
CONTROL_PLANES = HOSTS[:3]
INVENTORY = ("\n".join(CONTROL_PLANES), "node01 gpu_class=exclusive", "node02 gpu_class=exclusive")
RENEW = {"playbook": "renew_certificates"}
WITHOUT_CP3 = {"playbook": "remove_node", "gpu_confirm": "cp3", "gpu_remove_control_plane": True}
NEXT_KERNEL = "6.1.0-2-lab"
MEMBERS = """python3 -c '
import ssl, urllib.request
context = ssl.create_default_context(cafile="ca.crt")
context.load_cert_chain("peer.crt", "peer.key")
print(urllib.request.urlopen("https://127.0.0.1:2379/v3/cluster/member/list", b"{}", context=context).read().decode())'
"""


def members(host="cp2"):
    return sorted(
        each["name"] for each in json.loads(shell(host, f"cd /etc/kubernetes/pki/etcd; {MEMBERS}"))["members"]
    )


def names(host="cp2"):
    return [each["metadata"]["name"] for each in get("nodes", host=host)["items"]]


def answers(kubeconfig):
    command = [
        programs.kubernetes() / "bin/kubectl",
        f"--kubeconfig={kubeconfig}",
        "--request-timeout=5s",
        "get",
        "nodes",
    ]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def shorten(period):
    config = f"apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\ncertificateValidityPeriod: {period}\n"
    config += f"kubernetesVersion: v{SETTINGS['gpu_kubeadm_version']}\n"
    for host in CONTROL_PLANES:
        shell(host, "kubeadm certs renew all --config /dev/stdin", stdin=config)


def is_down(name):
    return all(
        each["status"] != "True"
        for each in get("node", name, host="cp2")["status"]["conditions"]
        if each["type"] == "Ready"
    )


def test_the_first_run_tells_of_the_kubeconfig_which_works_and_replaces_no_other(fleet):
    fleet.succeeds(gpu_kubeadm_control_plane_endpoint="10.213.77.1:6443").says("run kubeconfig.yml with")
    deploy("train", "node02", 1)
    path, other = fleet.folder / "kube/config", fleet.folder / "other"
    fleet.succeeds(playbook="kubeconfig", gpu_kubeconfig_out=str(path))
    assert (answers(path), path.stat().st_mode & 0o777) == (True, 0o600)
    assert not any(fleet.succeeds("-vvv", playbook="kubeconfig", gpu_kubeconfig_out=str(path)).changed.values())
    other.write_text(text := "contexts: [{name: production}]\n")
    fleet.fails(playbook="kubeconfig", gpu_kubeconfig_out=str(other)).says("never written over")
    assert other.read_text() == text


def test_certificates_that_are_due_fail_the_nightly_check_until_they_are_renewed(fleet):
    job = running("train")
    shorten("240h")
    fleet.fails(playbook="status", gpu_status_fail_on_drift=True).says(
        "expires in 9 day(s). Run renew_certificates.yml"
    )
    fleet.changes_nothing(CONTROL_PLANES, "--check", **RENEW).says("which are still valid")
    fleet.succeeds(**RENEW).says("cp3: its certificates last another 364 days")
    assert [fleet.status(gpu_status_fail_on_drift=True)[1]["cp1"]["certificate_days"], running("train")] == [364, job]


def test_certificates_that_have_expired_are_renewed_too(fleet):
    job, path = running("train"), fleet.folder / "kube/config"
    shorten("5s")
    time.sleep(5)
    for host in CONTROL_PLANES:
        shell(host, "kill -KILL $(pidof etcd kube-apiserver kube-scheduler kube-controller-manager)")
    assert not answers(path)
    fleet.refuses(["node01"], "--limit=node01").says("has expired. Run renew_certificates.yml")
    fleet.succeeds(**RENEW).says("which have expired")
    assert fleet.succeeds(playbook="kubeconfig", gpu_kubeconfig_out=str(path)).changed["cp1"] == 1
    assert (answers(path), members(), running("train")) == (True, list(CONTROL_PLANES), job)
    eventually(lambda: not any(map(is_down, HOSTS)))


def test_a_patch_that_fails_on_the_canary_touches_no_second_node(fleet):
    job, tasks = running("train"), fleet.folder / "patch.yml"
    tasks.write_text("- ansible.builtin.shell: touch /root/patched; exit 1\n")
    fleet.fails("--limit=kube_node", playbook="maintenance", gpu_maintenance_tasks=str(tasks), gpu_max_unavailable=2)
    assert [shell(host, "ls /root").count("patched") for host in HOSTS[3:]] == [1, 0]
    assert (out_of_service("node01").startswith("failed"), out_of_service("node02"), running("train")) == (
        True,
        None,
        job,
    )


def test_a_kernel_that_the_patch_installs_gets_its_module_before_the_reboot(fleet):
    tasks, headers = fleet.folder / "patch.yml", f"/lib/modules/{NEXT_KERNEL}"
    install = (
        f"mkdir -p {headers}; cp -rLT /lib/modules/$(uname -r)/build {headers}/build; touch /boot/vmlinuz-{NEXT_KERNEL}"
    )
    tasks.write_text(
        json.dumps([{"ansible.builtin.shell": f"{install}; cp /boot/config-$(uname -r) /boot/config-{NEXT_KERNEL}"}])
    )
    patch = {"gpu_maintenance_tasks": str(tasks), "gpu_maintenance_reboot": True, "gpu_allow_reboot": True}
    output = fleet.succeeds("--limit=node01", playbook="maintenance", **patch).says(COMPUTED).output
    assert output.index("Build the module") < output.index("Reboot, only")
    assert (f"{NEXT_KERNEL}, x86_64: installed" in shell("node01", "dkms status"), out_of_service("node01")) == (
        True,
        None,
    )


def test_a_node_that_was_deleted_comes_back_with_its_pods_subnet(fleet):
    subnet = get("node", "node01")["spec"]["podCIDR"]
    kubectl("delete", "node", "node01")
    fleet.succeeds("--limit=node01").says(COMPUTED)
    found = get("node", "node01")
    assert (found["spec"]["podCIDR"], found["metadata"]["labels"]["kubernetes.io/hostname"]) == (subnet, "node01")


def test_a_live_host_is_not_taken_for_gone(fleet):
    fleet.refuses(["node01"], playbook="remove_node", gpu_confirm_gone="node01").says("but it answers")
    shell("node01", "systemctl stop ssh; kill $(pidof sshd)", check=False)
    fleet.fails("--limit=node01", playbook="remove_node", gpu_confirm="node01").says("-e gpu_confirm_gone=node01")
    fleet.fails("--limit=node01", playbook="remove_node", gpu_confirm_gone="node01").says("is Ready")


def test_a_dead_worker_and_a_dead_control_plane_are_removed_and_quorum_is_kept(fleet):
    lab("down", "node01", "cp1")
    eventually(lambda: is_down("node01") and is_down("cp1"), 180)
    fleet.refuses(["cp3"], "--limit=cp3", **WITHOUT_CP3).says("Not healthy: cp1")
    fleet.succeeds(playbook="remove_node", gpu_confirm_gone="node01,cp1")
    assert (names(), members()) == (["cp2", "cp3", "node02"], ["cp2", "cp3"])


def test_they_are_replaced_and_a_live_control_plane_is_removed(fleet):
    lab("up", "node01", "cp1")
    fleet.succeeds()
    assert (names(), members(), offers("node01")) == (list(HOSTS), list(CONTROL_PLANES), {"nvidia.com/gpu": 1})
    fleet.succeeds("--limit=cp3", **WITHOUT_CP3)
    assert ("cp3" in names(), members(), shell("cp3", "pidof etcd", check=False)) == (False, ["cp1", "cp2"], "")
    kubectl("create", "configmap", "still-writable")
