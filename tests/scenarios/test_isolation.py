"""Serving nodes get isolation, and the old images work where no policy can mend them."""

import pytest

from tests.scenarios.harness.cluster import cards_seen, deploy, example, example_runs, get, kubectl, running
from tests.scenarios.harness.hosts import SETTINGS, eventually, lab, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1", "gpu2", "hgx", "volc1")
INVENTORY = (
    "cp1",
    "gpu1 gpu_class=exclusive",
    "gpu2 gpu_class=mps",
    "hgx gpu_class=gpushare",
    "volc1 gpu_class=volcano",
)
NODES = HOSTS[1:]
OFF = {"gpu_toolkit_isolation": False}
SECCOMP = {"securityContext": {"seccompProfile": {"type": "RuntimeDefault"}}}
API_SERVER = "/etc/kubernetes/manifests/kube-apiserver.yaml"


def policies():
    return kubectl("get", "validatingadmissionpolicies", "-o", "name").split()


def set_gate(value):
    before = shell("cp1", "pidof kube-apiserver")
    shell(
        "cp1", f"sed -E 's/(Policy|v1beta1)=(true|false)/\\1={value}/' {API_SERVER} > /root/m; mv /root/m {API_SERVER}"
    )
    eventually(lambda: shell("cp1", "pidof kube-apiserver", check=False) not in ("", before))
    eventually(lambda: lab("kubectl", "get", "--raw=/readyz", check=False) == "ok")


def test_with_the_switch_off_a_pod_that_asks_for_nothing_sees_every_card(fleet):
    fleet.succeeds(**OFF)
    assert [cards_seen(node) for node in NODES] == [2, 1, 2, 1]


def test_a_pod_that_holds_a_card_takes_consent_or_the_switch(fleet):
    deploy("train", "gpu1", 1)
    fleet.refuses(NODES).says("gpu1: The plan is to hide the cards", "(default/train-", "gpu_toolkit_isolation=false")
    fleet.changes_nothing(NODES, **OFF)


def test_only_the_node_with_that_pod_is_drained(fleet):
    for node in NODES:
        deploy(f"web-{node}", node, 0)
    before = {node: running(f"web-{node}") for node in NODES}
    fleet.succeeds("--limit", "!gpu1")
    fleet.succeeds(gpu_allow_drain=True)
    eventually(lambda: running("train") and running("web-gpu1"))
    assert [node for node in NODES if running(f"web-{node}") != before[node]] == ["gpu1"]
    kubectl("delete", "deployments", "--all")
    fleet.changes_nothing(NODES)


def test_a_pod_gets_only_what_it_asked_for(fleet):
    assert [cards_seen(node, runtimeClassName="nvidia") for node in NODES] == [0] * 4
    assert cards_seen("gpu1", {"nvidia.com/gpu": 1}) == cards_seen("hgx", {"aliyun.com/gpu-mem": 1}) == 1


def test_gpushares_token_does_not_expire(fleet):
    pod = get("pods", "-n", "kube-system", "-l", "gpufleet/plugin=gpushare")["items"][0]["metadata"]["name"]
    token = kubectl(
        "exec", "-n", "kube-system", pod, "--", "cat", "/var/run/secrets/kubernetes.io/serviceaccount/token"
    )
    claims = shell("cp1", "basenc --base64url --decode || :", stdin=token.split(".")[1] + "==")
    assert "gpufleet-gpushare-token" in claims
    assert '"exp"' not in claims


def test_volcanos_plugin_comes_back_after_it_was_killed(fleet):
    pid = shell("volc1", "pgrep -f '/volcano-device-plugi[n]'").strip()
    shell("volc1", f"kill -9 {pid}")
    eventually(lambda: shell("volc1", "pgrep -f '/volcano-device-plugi[n]'", check=False).strip() not in ("", pid))
    fleet.succeeds("--limit", "volc1", gpu_proof_timeout=60)
    example_runs("volcano", "volc1")


def test_with_no_mutating_policy_the_switch_is_needed_and_a_newer_pod_is_refused_by_its_field(fleet):
    set_gate("false")
    fleet.refuses(NODES).says("hgx: On a gpushare node", "volc1: On a volcano node", "gpu_toolkit_isolation=false")
    fleet.succeeds("--limit", "hgx,volc1", **OFF)
    for name, node in (("gpushare", "hgx"), ("volcano", "volc1")):
        example_runs(name, node)
        with pytest.raises(AssertionError, match=r"spec\.securityContext\.seccompProfile is newer than the published"):
            example(name, **SECCOMP)


def test_only_a_memory_factor_asks_for_an_image_and_that_image_refuses_no_pod(fleet):
    change = {"gpu_volcano_memory_factor": 10, "gpu_allow_drain": True, **OFF}
    fleet.refuses(["volc1"], "--limit", "volc1", **change).says("v1.0.0, ignores", "gpu_volcano_plugin_image")
    image = f"{SETTINGS['gpu_image_registry']}/volcanosh/volcano-device-plugin:lab"
    fleet.succeeds("--limit", "volc1", **change, gpu_volcano_plugin_image=image)
    assert [name.rpartition("/")[2] for name in policies()] == ["gpufleet-gpushare-old-fields"]


def test_once_the_policy_is_served_again_no_pod_is_refused(fleet):
    set_gate("true")
    fleet.succeeds()
    assert policies() == []
    name = example("gpushare", **SECCOMP)
    eventually(lambda: get("pod", name)["status"]["phase"] == "Succeeded")
