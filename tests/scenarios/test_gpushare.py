"""gpushare through the real kube-scheduler, on three control planes."""

import json

import pytest

from tests.scenarios.harness.cluster import example, example_runs, get, kubectl, offers, reaches
from tests.scenarios.harness.hosts import SETTINGS, eventually, lab, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "cp2", "cp3", "share1")
CONTROL_PLANES = HOSTS[:3]
MEMORY = "aliyun.com/gpu-mem"
MANIFEST = "/etc/kubernetes/manifests/kube-scheduler.yaml"
CONFIG = "/etc/kubernetes/scheduler-config.yaml"
EXTENDER = ("-n", "kube-system", "daemonset", "gpufleet-gpushare-extender")
PATIENT = {"gpu_scheduler_extenders": [{"managedResources": [{"name": MEMORY}], "httpTimeout": "20s"}]}


def files():
    return {host: shell(host, f"cat {MANIFEST} {CONFIG}; ls -A /etc/kubernetes/manifests") for host in CONTROL_PLANES}


def schedulers():
    return {host: shell(host, "pidof kube-scheduler") for host in CONTROL_PLANES}


def test_a_partial_set_of_control_planes_is_refused(fleet):
    fleet.inventory("cp1\ncp2\ncp3", "share1 gpu_class=gpushare")
    fleet.succeeds("--limit", "cp1,cp2", gpu_kubeadm_control_plane_endpoint="10.213.77.1:6443")
    fleet.refuses(HOSTS, "--limit", "cp1,share1").says(
        "this run does not reach cp2", "--limit kube_control_plane,share1"
    )


def test_the_class_playbook_tells_every_scheduler_and_a_later_control_plane_gets_the_same(fleet):
    outcome = fleet.succeeds("--limit", "!cp3", playbook="playbooks/gpushare.yml", gpu_gpushare_inspect=True)
    outcome.says("computed the right answer on Tesla P4")
    assert offers("share1") == {MEMORY: 7, "aliyun.com/gpu-count": 1}
    shell("cp2", "test -x /usr/local/bin/kubectl-inspect-gpushare")
    key = shell("cp1", "cat /etc/kubernetes/pki/ca.key").splitlines()[1]
    assert key not in fleet.succeeds("--limit", "cp3", "-vvv").output
    assert len({shell(host, f"cat {CONFIG}") for host in CONTROL_PLANES}) == 1
    assert all(len(shell(host, "ls -A /etc/kubernetes/manifests/*").split()) == 4 for host in CONTROL_PLANES)
    before = schedulers()
    fleet.changes_nothing(HOSTS)
    fleet.changes_nothing(HOSTS, "--limit", "share1")
    assert schedulers() == before


def test_two_pods_share_the_card_and_one_that_is_too_large_waits(fleet):
    for name in ("first", "second"):
        pod = reaches(example("gpushare", name, sleep=True), "Running")
        assert pod["metadata"]["annotations"]["ALIYUN_COM_GPU_MEM_IDX"] == "0"
    example("gpushare", "large", {MEMORY: 8})
    eventually(lambda: "Unschedulable" in json.dumps(get("pod", "large")["status"]))
    assert get("pod", "large")["status"]["phase"] == "Pending"
    kubectl("delete", "pods", "--all")


def test_a_pod_with_no_gpu_is_scheduled_while_the_extender_is_down(fleet):
    kubectl("delete", *EXTENDER)
    eventually(lambda: not get("pods", "-A", "-l", "gpufleet/extender")["items"])
    waiting = example("gpushare", "waiting")
    reaches(example("gpushare", "plain", {}, sleep=True), "Running")
    assert "nodeName" not in get("pod", waiting)["spec"]
    fleet.succeeds("--limit", "share1")
    reaches(waiting, "Succeeded")
    kubectl("delete", "pods", "--all")


def test_an_extender_that_does_not_start_fails_the_run(fleet):
    absent = f"{SETTINGS['gpu_image_registry']}/absent:1"
    fleet.fails("--limit", "share1", gpu_gpushare_extender_image=absent, gpu_proof_timeout=15).says(
        "gpufleet-gpushare-extender does not run", "absent:1"
    )
    fleet.succeeds("--limit", "share1")


def test_a_config_on_which_the_scheduler_dies_is_rolled_back_and_goes_no_further(fleet):
    before, running = files(), schedulers()
    # Only the scheduler itself finds out that these two exclude each other.
    tls = {"caFile": "/etc/kubernetes/pki/ca.crt", "insecure": True}
    broken = [{"managedResources": [{"name": MEMORY}], "tlsConfig": tls}]
    fleet.fails(gpu_scheduler_extenders=broken).says("cp1", "is running as before")
    assert files() == before
    assert [schedulers()[host] == running[host] for host in CONTROL_PLANES] == [False, True, True]
    example_runs("gpushare", "share1")


def test_a_change_to_the_config_alone_restarts_every_scheduler(fleet):
    running = schedulers()
    fleet.succeeds(**PATIENT)
    assert not set(schedulers().values()) & set(running.values())


def test_the_change_survives_kubeadm_regenerating_the_manifest(fleet):
    running = schedulers()["cp2"]
    # This is the phase of kubeadm upgrade that rewrites the static pods.
    shell("cp2", "kubeadm upgrade node phase control-plane --certificate-renewal=false --etcd-upgrade=false")
    assert "gpufleet/" not in shell("cp2", f"cat {MANIFEST}")
    eventually(lambda: shell("cp2", "pidof kube-scheduler", check=False) not in ("", running))
    assert f"--config={CONFIG}" in shell("cp2", "cat /proc/$(pidof kube-scheduler)/cmdline")
    fleet.changes_nothing(HOSTS, **PATIENT)


def test_with_the_leader_stopped_another_places_pods(fleet):
    def leader(asked):
        return get("lease", "-n", "kube-system", "kube-scheduler", host=asked)["spec"]["holderIdentity"].split("_")[0]

    stopped = leader("cp1")
    if stopped == "cp1":  # whose kubectl the helpers use
        shell("cp1", f"mv {MANIFEST} /root/")
        eventually(lambda: leader("cp1") not in ("", "cp1"))
        shell("cp1", f"mv /root/kube-scheduler.yaml {MANIFEST}")
        stopped = leader("cp1")
    lab("down", stopped)
    eventually(lambda: "NotReady" in lab("kubectl", "get", "node", stopped, check=False), seconds=180)
    assert leader("cp1") != stopped
    example_runs("gpushare", "share1")
