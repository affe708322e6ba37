"""The class dra, through the real scheduler and kubelet, beside a node that serves nvidia.com/gpu."""

import json

import pytest

from tests.scenarios import watch
from tests.scenarios.harness.cluster import (
    cards_seen,
    deploy,
    example,
    example_runs,
    get,
    gpu_pod,
    kubectl,
    offers,
    ours,
    out_of_service,
    reaches,
    running,
)
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import fault, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1", "volc1")
INVENTORY = ("cp1", "gpu1 gpu_class=exclusive", "volc1 gpu_class=exclusive")
WITH_CDI = {"gpu_containerd_source": "docker"}


def published():
    return {each["spec"]["nodeName"]: len(each["spec"]["devices"]) for each in get("resourceslices")["items"]}


def claim_a_card(kind, name):
    pod = gpu_pod(name, "gpu1", 0)
    pod["spec"]["resourceClaims"] = [{"name": "gpu", "resourceClaimTemplateName": "one-gpu"}]
    pod["spec"]["containers"][0]["resources"] = {"claims": [{"name": "gpu"}]}
    spec = {"selector": {"matchLabels": {"job": name}}, "template": pod}
    owner = {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}
    kubectl("apply", "-f", "-", stdin=json.dumps(owner))
    kubectl("rollout", "status", f"{kind}/{name}", "--timeout=120s")


def test_a_node_becomes_one_while_another_goes_on_serving(fleet):
    fleet.inventory("cp1", "gpu1 gpu_class=dra", "volc1 gpu_class=exclusive")
    fleet.refuses(HOSTS).says("needs containerd 1.7.16 or later")
    fleet.inventory(*INVENTORY).succeeds(**WITH_CDI)
    deploy("train", "volc1", 1)
    job = running("train")
    watch.start()
    fleet.succeeds("--limit=gpu1", playbook="switch_class", gpu_new_class="dra").says(COMPUTED, "got none")
    assert (published(), offers("gpu1"), offers("volc1")) == ({"gpu1": 2}, {}, {"nvidia.com/gpu": 1})
    example_runs("dra", "gpu1")
    assert (cards_seen("gpu1"), running("train")) == (0, job)
    fleet.inventory("cp1", "gpu1 gpu_class=dra", "volc1 gpu_class=exclusive").succeeds()
    fleet.changes_nothing(HOSTS)


def test_status_shows_which_claim_holds_which_card(fleet):
    pod = reaches(example("dra", sleep=True), "Running")
    claim = pod["status"]["resourceClaimStatuses"][0]["resourceClaimName"]
    device = get("resourceclaim", claim)["status"]["allocation"]["devices"]["results"][0]["device"]
    outcome, nodes = fleet.status()
    outcome.says(f"default/example-dra (claim {claim})")
    assert nodes["gpu1"]["state"] == "ok"
    assert [f"gpu-{each['card']}" for each in nodes["gpu1"]["allocations"] if each["allocated"]] == [device]
    assert [(each["free"], each["used"]) for each in nodes["gpu1"]["usage"]] == [(1, 1)]
    kubectl("delete", "pod", "example-dra")


def test_a_driver_upgrade_moves_the_pods_that_have_claims(fleet):
    claim_a_card("Deployment", "tune")
    before = running("tune")
    fleet.refuses(HOSTS, "--limit=gpu1", playbook="upgrade_driver", gpu_driver_version="470.256.02").says("driver 565")
    fleet.succeeds("--limit=gpu1", playbook="upgrade_driver", gpu_driver_version="570.211.01").says(COMPUTED)
    kubectl("rollout", "status", "deployment/tune", "--timeout=120s")
    assert "570.211.01" in kubectl("exec", "deployment/tune", "--", "nvidia-smi")
    assert running("tune") != before
    kubectl("delete", "deployment", "tune")


def test_a_sick_card_is_repaired_under_a_daemon_set_that_has_a_claim(fleet):
    claim_a_card("DaemonSet", "agent")
    with fault("gpu1", "xid-119"):
        fleet.succeeds(playbook="health", gpu_health_action="repair", gpu_allow_drain=True).says(COMPUTED)
    assert out_of_service("gpu1") is None
    kubectl("rollout", "status", "daemonset/agent", "--timeout=120s")


def test_it_goes_back_and_leaves_nothing(fleet):
    fleet.succeeds("--limit=gpu1", playbook="switch_class", gpu_new_class="exclusive").says(COMPUTED)
    events = watch.stop()
    assert watch.plugins_in_turn(events, "gpu1") == ["exclusive", "dra", "exclusive"]
    watch.assert_never_open_unproven(events, "gpu1")
    assert (published(), offers("gpu1"), running("agent")) == ({}, {"nvidia.com/gpu": 2}, [])
    assert shell("gpu1", "find /var/lib/kubelet/plugins* /run/cdi -name '*gpu.nvidia.com*'") == ""
    example_runs("exclusive", "gpu1")
    fleet.inventory(*INVENTORY).succeeds(gpu_remove_classes=["dra"])
    assert [name for name in ours() if "dra" in name] == []
    assert kubectl("get", "deviceclasses,resourceclaimtemplates", "-n", "kube-system", "-o", "name") == ""
