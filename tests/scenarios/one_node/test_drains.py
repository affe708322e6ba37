"""No drain costs data, and what would stop one is found before it begins."""

import json
import signal

import pytest

from tests.scenarios.harness.cluster import deploy, get, gpu_pod, kubectl, out_of_service, protected, running
from tests.scenarios.harness.hosts import eventually, shell

pytestmark = pytest.mark.long

NODE = ("--limit", "gpu1")
CONTROLLERS = "/etc/kubernetes/manifests/kube-controller-manager.yaml"
OUT = {"playbook": "maintenance", "gpu_maintenance": "out"}


def create(api, kind, name, spec, namespace="default"):
    item = {"apiVersion": api, "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": spec}
    kubectl("create", "-f", "-", stdin=json.dumps(item))


def job(name, namespace="default", **changes):
    pod = gpu_pod(name, "gpu1", 0)
    pod["spec"] |= {"restartPolicy": "Never", **changes}
    create("batch/v1", "Job", name, {"template": pod}, namespace)
    eventually(lambda: running(name))


def back(fleet):
    fleet.succeeds(*NODE, playbook="maintenance", gpu_maintenance="back")


def test_every_obstacle_is_refused_at_once_and_by_check_mode_too(fleet):
    job("train", volumes=[{"name": "checkpoints", "emptyDir": {}}])
    create("v1", "Pod", "bare", gpu_pod("bare", "gpu1", 0)["spec"])
    for name, budgets in {"web": ["all"], "twice": ["first", "second"]}.items():
        deploy(name, "gpu1", 0)
        for budget in budgets:
            kubectl("create", "poddisruptionbudget", budget, f"--selector=job={name}", "--max-unavailable=0")
    before = running("train")
    for arguments in (("--check",), ()):
        fleet.refuses(["gpu1"], *NODE, *arguments, **OUT).says(
            "4 problems",
            "(checkpoints)",
            "default/bare, which nothing would recreate",
            "PodDisruptionBudget all needs every one",
            "first and second",
        )
    assert (running("train"), out_of_service("gpu1")) == (before, None)
    kubectl("delete", "poddisruptionbudgets", "--all")
    kubectl("delete", "pod/bare", "deployment/twice")


def test_with_consent_the_plan_names_the_pods_and_they_go(fleet):
    fleet.succeeds(*NODE, **OUT, gpu_delete_emptydir_data="true").says("evict default/train-", "default/web-")
    assert (running("train"), fleet.status()[1]["gpu1"]["state"]) == ([], "maintenance")
    kubectl("delete", "job", "train")
    back(fleet)


def test_a_drain_that_is_cut_off_is_no_maintenance(fleet):
    eventually(lambda: running("web"))
    with protected("web"):
        process, outcome = fleet.start(*NODE, **OUT)
        eventually(lambda: get("node", "gpu1")["spec"].get("unschedulable"))
        process.send_signal(signal.SIGINT)
        outcome()
        entry = fleet.status()[1]["gpu1"]
        assert (entry["state"], "it still runs default/web-" in entry["out_of_service"]) == ("drift", True)
        fleet.succeeds(*NODE).says("NOT DRAINED for its maintenance")
    fleet.succeeds(*NODE, **OUT)
    assert fleet.status()[1]["gpu1"]["state"] == "maintenance"
    back(fleet)


def test_a_pod_whose_namespace_is_being_deleted_is_waited_for(fleet):
    kubectl("create", "namespace", "doomed")
    job("last", "doomed")
    # With no controller to empty it, the namespace stays as it is in its first seconds.
    shell("cp1", f"mv {CONTROLLERS} /root/")
    eventually(lambda: not shell("cp1", "pidof kube-controller-manager", check=False))
    kubectl("delete", "namespace", "doomed", "--wait=false")
    outcome = fleet.run(*NODE, **OUT, gpu_drain_timeout=5)
    shell("cp1", f"mv /root/kube-controller-manager.yaml {CONTROLLERS}")
    kubectl("delete", "deployment/web", "namespace/doomed", "--timeout=180s")
    assert outcome.says("its namespace is being deleted").code
    assert ("cluster admin" in outcome.output, out_of_service("gpu1")) == (False, None)
