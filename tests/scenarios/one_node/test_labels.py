"""The labels of GPU Feature Discovery, through a node's life."""

import json

import pytest

from tests.scenarios.harness.cluster import get, gpu_pod, kubectl, running

pytestmark = pytest.mark.long


def labels(*names):
    found = get("node", "gpu1")["metadata"]["labels"]
    return [found.get(f"nvidia.com/{name}") for name in names]


def test_a_deployment_that_selects_a_product_runs(fleet):
    pod = gpu_pod("train", "gpu1", 1)
    pod["spec"]["nodeSelector"] = {"nvidia.com/gpu.product": "Tesla-T4"}
    spec = {"selector": {"matchLabels": {"job": "train"}}, "template": pod}
    deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "train"}, "spec": spec}
    kubectl("apply", "-f", "-", stdin=json.dumps(deployment))
    kubectl("rollout", "status", "deployment/train", "--timeout=120s")
    assert labels("gpu.count", "gpu.memory", "gpu.family", "gpu.present") == ["2", "15360", "turing", None]


def test_they_are_turned_off_and_on_under_a_running_job(fleet):
    job = running("train")
    fleet.succeeds(gpu_feature_labels=False)
    assert labels("gpu.product") == [None]
    fleet.succeeds()
    assert (labels("gpu.product"), running("train")) == (["Tesla-T4"], job)
    fleet.changes_nothing(["cp1", "gpu1"])


def test_they_follow_the_driver_and_the_class(fleet):
    fleet.succeeds(playbook="upgrade_driver", gpu_driver_version="570.211.01")
    assert labels("cuda.driver-version.full", "cuda.runtime-version.full") == ["570.211.01", "12.8"]
    fleet.succeeds("--limit=gpu1", playbook="switch_class", gpu_new_class="time_slicing", gpu_replicas=3)
    assert labels("gpu.sharing-strategy", "gpu.replicas") == ["time-slicing", "3"]
