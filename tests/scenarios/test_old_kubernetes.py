"""Kubernetes 1.18 and 1.23, with Docker behind dockershim."""

import json
from pathlib import Path

import pytest
import yaml

from tests.scenarios.harness.cluster import example, example_runs, get, offers
from tests.scenarios.harness.hosts import ROOT, lab, shell

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(
        Path("/sys/fs/cgroup/cgroup.controllers").exists(), reason="OLD KUBERNETES NEEDS CGROUP V1, SO THIS DID NOT RUN"
    ),
]

HOSTS = ("cp1",)
VARIABLES = {**yaml.safe_load((ROOT / "lab/variables/old-kubernetes.yml").read_bytes()), "gpu_runtime": "docker"}


def build(fleet, version, node_class, **variables):
    hosts = ("cp1", "share1")
    lab("down")
    lab("up", "--kubernetes", version, *hosts)
    variables = {**VARIABLES, "gpu_kubeadm_version": version, **variables}
    fleet.inventory("cp1", f"share1 gpu_class={node_class}").succeeds(**variables)
    node = get("node", "share1")["status"]["nodeInfo"]
    assert (node["kubeletVersion"], node["containerRuntimeVersion"][:9]) == (f"v{version}", "docker://")
    example_runs(node_class, "share1")
    fleet.changes_nothing(hosts, **variables)
    return shell("cp1", "cat /proc/$(pidof kube-scheduler)/cmdline").split("\0")


def test_1_18_takes_its_extender_from_a_policy_file(fleet):
    flags = build(fleet, "1.18.8", "gpushare", gpu_toolkit_isolation=False)
    assert "--policy-config-file=/etc/kubernetes/scheduler-policy.json" in flags
    assert json.loads(shell("cp1", "cat /etc/kubernetes/scheduler-policy.json"))["kind"] == "Policy"
    assert offers("share1")["aliyun.com/gpu-mem"] == 7


def test_1_18_cannot_isolate_gpushare_and_status_names_the_pod_that_is_too_new_for_it(fleet):
    fleet.refuses(["share1"], **VARIABLES).says("does not serve that API", "gpu_toolkit_isolation=false")
    name = example("gpushare", enableServiceLinks=False)
    outcome = fleet.status(**VARIABLES, gpu_toolkit_isolation=False)[0]
    outcome.says(f"The pod default/{name} can't start", "spec.enableServiceLinks")
    assert "nodeName" not in get("pod", name)["spec"]


def test_1_23_runs_gpu_manager_under_runc(fleet):
    assert "--config=/etc/kubernetes/scheduler-config.yaml" in build(fleet, "1.23.6", "gpu_manager")
    assert offers("share1") == {"tencent.com/vcuda-core": 100, "tencent.com/vcuda-memory": 31}
    assert shell("share1", "docker info --format '{{.DefaultRuntime}}'") == "runc\n"
