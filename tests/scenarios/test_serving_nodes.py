"""Changes to nodes that run jobs: consent, proof, rollback, and half-joined states."""

import pytest

from tests.scenarios.harness.cluster import cards_seen, deploy, get, kubectl, out_of_service, protected, taints
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import eventually, loaded, no_containers_under, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1", "gpu2")
CONFIG = "/etc/containerd/config.toml"
PASSWORD = "correct-horse-battery"
USERS_PART = f"""
# Our registry.
[plugins."io.containerd.grpc.v1.cri".registry.configs."registry.example.test".auth]
password = "{PASSWORD}"
"""


def job():
    (pod,) = get("pods", "-l", "job=train")["items"]
    return (
        pod["metadata"]["uid"],
        pod["status"]["phase"],
        pod["status"].get("containerStatuses", [{}])[0].get("restartCount"),
    )


def test_with_every_gpu_in_use_drift_is_mended_and_proven_from_what_runs(fleet):
    fleet.inventory("cp1", "gpu1 gpu_class=exclusive", "gpu2 gpu_class=exclusive").succeeds()
    deploy("train", "gpu1", 2)
    before = job()
    shell("gpu1", f"sed -i /default_runtime_name/d {CONFIG}; cat >> {CONFIG}; chmod 600 {CONFIG}", stdin=USERS_PART)

    outcome = fleet.succeeds("-vvv", "--diff")
    outcome.says("every GPU is in use", "default/train-", "nothing was evicted")
    assert PASSWORD not in outcome.output
    assert job() == before
    assert taints(get("node", "gpu1")) == []
    assert outcome.changed["gpu2"] == 0
    text = shell("gpu1", f"cat {CONFIG}")
    assert USERS_PART in text
    assert 'default_runtime_name = "nvidia"' in text
    assert shell("gpu1", f"stat -c %a {CONFIG}") == "600\n"


def test_a_config_that_containerd_rejects_is_rolled_back_and_stops_the_rollout(fleet):
    before = {host: shell(host, f"cat {CONFIG}") for host in ("gpu1", "gpu2")}
    # It parses and the daemon runs, but its CRI plugin does not load.
    outcome = fleet.fails(gpu_containerd_cri_options={"stream_idle_timeout": "soon"})
    outcome.says("The old file is back, and containerd.service is running as before", "invalid stream idle timeout")
    assert {host: shell(host, f"cat {CONFIG}") for host in before} == before
    assert outcome.changed["gpu2"] == 0
    outcome.says(f"{CONFIG} is back, and proven")
    assert out_of_service("gpu1") is None
    fleet.changes_nothing(["gpu1", "gpu2"])


def test_another_driver_needs_consent_and_respects_a_budget(fleet):
    before = job()
    change = {"gpu_driver_version": "570.211.01", "gpu_drain_timeout": 5}
    fleet.refuses(["gpu1"], "--limit", "gpu1", **change).says("disturbs the pods", "Set gpu_allow_drain=true")
    with protected("train"):
        fleet.fails("--limit", "gpu1", gpu_allow_drain=True, **change).says("a PodDisruptionBudget protects it")
    assert job() == before
    assert set(get("node", "gpu1")["spec"]) <= {"podCIDR", "podCIDRs"}

    fleet.succeeds("--limit", "gpu1", gpu_allow_drain=True, gpu_driver_version="570.211.01").says(
        "computed the right answer on Tesla T4"
    )
    assert "570.211.01" in shell("gpu1", "cat /proc/driver/nvidia/version")
    kubectl("rollout", "status", "deployment/train", "--timeout=120s")


def test_packages_are_fetched_before_the_drain_and_pinned_only_after_it(fleet):
    packaged = {"playbook": "upgrade_driver", "gpu_driver_method": "nvidia", "gpu_drain_timeout": 5}
    fleet.succeeds("--limit", "gpu1", **packaged, gpu_driver_version="570.211.01", gpu_driver_takeover=True)
    kubectl("rollout", "status", "deployment/train", "--timeout=120s")
    with protected("train"):
        outcome = fleet.run("--limit", "gpu1", **packaged, gpu_driver_version="580.178.04")
    outcome.says("a PodDisruptionBudget protects it")
    assert "nvidia-open_580.178.04" in shell("gpu1", "ls /var/cache/apt/archives")
    assert "580" not in shell("gpu1", "cat /etc/apt/preferences.d/*; dpkg-query --show '*nvidia*'")
    fleet.succeeds("--limit", "gpu1", **packaged, gpu_driver_version="580.178.04")
    assert loaded("gpu1") == "580.178.04"


def test_packages_that_fail_their_proof_are_put_back(fleet):
    with no_containers_under("gpu1", "570.211.01"):
        outcome = fleet.fails(
            "--limit", "gpu1", playbook="upgrade_driver", gpu_driver_version="570.211.01", gpu_proof_timeout=25
        )
    outcome.says("Driver 580.178.04 is back, and proven")
    assert (loaded("gpu1"), out_of_service("gpu1")) == ("580.178.04", None)
    kubectl("rollout", "status", "deployment/train", "--timeout=120s")


def test_with_a_runtime_class_and_isolation_only_a_pod_that_asks_sees_a_card(fleet):
    fleet.succeeds(gpu_runtime_default=False, gpu_allow_drain=True).says(COMPUTED)
    assert 'default_runtime_name = "runc"' in shell("gpu2", f"cat {CONFIG}")
    for count in (0, 1):
        assert cards_seen("gpu2", {"nvidia.com/gpu": count}, runtimeClassName="nvidia") == count
    fleet.succeeds()
    assert 'default_runtime_name = "nvidia"' in shell("gpu2", f"cat {CONFIG}")


def test_a_node_that_fails_its_proof_takes_no_workloads_and_an_admins_cordon_stays(fleet):
    kubectl("cordon", "gpu2")
    shell("gpu2", "systemctl stop kubelet")
    eventually(lambda: "node.kubernetes.io/unreachable" in taints(get("node", "gpu2")))
    outcome = fleet.fails("--limit", "gpu2", gpu_proof_image="registry.example.test/absent:1", gpu_proof_timeout=30)
    outcome.says("a pod that asked for one GPU failed")
    assert "gpufleet/unproven" in taints(get("node", "gpu2"))
    fleet.succeeds("--limit", "gpu2")
    assert taints(get("node", "gpu2")) == ["node.kubernetes.io/unschedulable"]
    kubectl("uncordon", "gpu2")


def test_a_deleted_node_registers_again(fleet):
    subnet = get("node", "gpu2")["spec"]["podCIDR"]
    kubectl("delete", "node", "gpu2")
    fleet.succeeds("--limit", "gpu2").says("registers the missing node gpu2", COMPUTED)
    assert get("node", "gpu2")["spec"]["podCIDR"] == subnet  # which its bridge and its pods still have
    assert get("node", "gpu2")["status"]["allocatable"]["nvidia.com/gpu"] == "1"


def test_a_host_that_was_reset_joins_again(fleet):
    ca = shell("gpu2", "cat /etc/kubernetes/pki/ca.crt")
    shell("gpu2", "kubeadm reset --force && cat > /etc/kubernetes/pki/ca.crt", stdin=ca)
    eventually(lambda: "node.kubernetes.io/unreachable" in taints(get("node", "gpu2")))
    fleet.succeeds("--limit", "gpu2").says("taking over its old Node", COMPUTED)
    assert "gpufleet/unproven" not in taints(get("node", "gpu2"))


def test_with_the_api_down_nothing_is_taken_for_unjoined(fleet):
    shell("cp1", "iptables -I INPUT -p tcp --dport 6443 -j REJECT --reject-with tcp-reset")
    fleet.refuses(["gpu1", "gpu2"]).says("the cluster's state is unknown")
