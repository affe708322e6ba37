"""What the scenarios of upgrade_cluster.yml share: a cluster on the previous release, and what must hold after it."""

from lab.layout import KUBERNETES, PREVIOUS_KUBERNETES
from tests.scenarios import watch
from tests.scenarios.harness.cluster import deploy, example_runs, get, out_of_service, running
from tests.scenarios.harness.hosts import eventually

LAB_OPTIONS = ("--kubernetes", PREVIOUS_KUBERNETES)
HOSTS = ("cp1", "cp2", "cp3", "gpu1", "share1")
CONTROL_PLANES = HOSTS[:3]
# 1.33 does not serve the policy that isolates a gpushare node.
INVENTORY = (
    "\n".join(CONTROL_PLANES),
    "share1 gpu_class=gpushare gpu_toolkit_isolation=false",
    "gpu1 gpu_class=exclusive",
)
UPGRADE = {"playbook": "upgrade_cluster"}


def build(fleet):
    fleet.succeeds(gpu_kubeadm_version=PREVIOUS_KUBERNETES, gpu_kubeadm_control_plane_endpoint="10.213.77.1:6443")
    deploy("train", "gpu1", 1)
    deploy("web", "share1", 0)
    assert releases() == {PREVIOUS_KUBERNETES}


def releases(host="cp1"):
    """Those of every kubelet, static pod and kube-proxy."""
    kubelets = [node["status"]["nodeInfo"]["kubeletVersion"] for node in get("nodes", host=host)["items"]]
    pods = get("pods", "-n", "kube-system", host=host)["items"]
    images = [pod["spec"]["containers"][0]["image"] for pod in pods if pod["metadata"]["name"].startswith("kube-")]
    return {each.rpartition(":")[2].removeprefix("v") for each in kubelets + images}


def assert_upgraded(fleet):
    events = watch.stop_on_nodes()
    closed = [each["object"]["metadata"]["name"] for each in events if each["object"]["spec"].get("unschedulable")]
    assert (watch.most_out_at_once(events), list(dict.fromkeys(closed))) == (1, [*CONTROL_PLANES, "share1", "gpu1"])
    eventually(lambda: releases() == {KUBERNETES} and running("train") and running("web"))
    assert not any(map(out_of_service, HOSTS))
    example_runs("gpushare", "share1")
    fleet.changes_nothing(HOSTS, **UPGRADE)
    fleet.changes_nothing(HOSTS)
