"""Switching a node's class and unit, taking nodes over from other plugins, and removing a class's workloads."""

import json
import subprocess

import pytest

from tests.scenarios import watch
from tests.scenarios.harness.cluster import (
    deploy,
    example,
    example_runs,
    get,
    kubectl,
    offers,
    out_of_service,
    reaches,
    running,
)
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import SETTINGS, eventually, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "volc1", "share1")
INVENTORY = ("cp1", "volc1 gpu_class=exclusive", "share1 gpu_class=exclusive")
GPU, MEMORY = "nvidia.com/gpu", "aliyun.com/gpu-mem"
PLUGIN = f"{SETTINGS['gpu_image_registry']}/nvidia/k8s-device-plugin"
COMPUTE_MODE = "nvidia-smi --query-gpu=compute_mode --format=csv,noheader"


def switch(fleet, node, new, **variables):
    return fleet.succeeds("--limit", node, playbook="switch_class", gpu_new_class=new, **variables)


def test_a_switch_is_checked_first(fleet):
    fleet.succeeds()
    fleet.refuses(HOSTS, playbook="switch_class", gpu_new_class="mps").says("Add --limit NODE")
    fleet.refuses(HOSTS, "--limit", "share1", playbook="switch_class", gpu_new_class="mps").says("Volta or later")


def test_a_node_with_pods_goes_through_four_classes_and_back(fleet):
    deploy("web", "volc1", 0)
    watch.start()
    expected = {
        "gpushare": {MEMORY: 15, "aliyun.com/gpu-count": 1},
        "volcano": {"volcano.sh/gpu-memory": 15360, "volcano.sh/gpu-number": 1},
        "mps": {"nvidia.com/gpu.shared": 4},
    }
    for new, resources in expected.items():
        before = running("web")
        switch(fleet, "volc1", new).says(COMPUTED, "The inventory still has gpu_class=exclusive")
        assert offers("volc1") == resources
        eventually(lambda before=before: running("web") not in ([], before))
        example_runs(new, "volc1")
    shell("volc1", "nvidia-smi --compute-mode=EXCLUSIVE_PROCESS")  # as a daemon that was killed leaves it
    fleet.refuses(HOSTS).says("switch the node's class from mps to exclusive", "gpu_allow_drain=true")
    fleet.succeeds(gpu_allow_drain=True)
    events = watch.stop()
    assert watch.plugins_in_turn(events, "volc1") == ["exclusive", *expected, "exclusive"]
    watch.assert_never_open_unproven(events, "volc1")
    assert offers("volc1") == {GPU: 1}
    assert shell("volc1", f"{COMPUTE_MODE}; ls -d /run/nvidia/mps || :") == "Default\n"
    assert "gpushare" not in get("node", "volc1")["metadata"]["labels"]
    kubectl("delete", "deployment", "web")


def plugin_pods(node):
    return get("pods", "-n", "kube-system", "-l", "gpufleet/plugin", f"--field-selector=spec.nodeName={node}")["items"]


def test_a_plugins_pod_that_outlasts_its_containers_holds_no_switch_up(fleet):
    """kubelet marks a pod as ended a moment before it deletes it. A finalizer makes that moment last."""
    [old] = plugin_pods("share1")
    pod = ["pod", "-n", "kube-system", old["metadata"]["name"]]
    kubectl("patch", *pod, "-p", json.dumps({"metadata": {"finalizers": ["example.com/linger"]}}))
    switch(fleet, "share1", "gpushare")
    ended, new = sorted(plugin_pods("share1"), key=lambda each: each["metadata"]["creationTimestamp"])
    assert (ended["metadata"]["uid"], new["status"]["phase"]) == (old["metadata"]["uid"], "Running")
    [container] = ended["status"]["containerStatuses"]
    assert container["state"]["terminated"]["finishedAt"] <= new["metadata"]["creationTimestamp"]
    assert container["containerID"].rpartition("/")[2] not in shell("share1", "cat /proc/[0-9]*/cgroup || :")
    kubectl("patch", *pod, "--type=merge", "-p", json.dumps({"metadata": {"finalizers": None}}))


def test_status_shows_who_holds_a_shared_card(fleet):
    for name in ("first", "second"):
        reaches(example("gpushare", name, sleep=True), "Running")
    outcome, nodes = fleet.status()
    outcome.says("2/7 (28%)", "default/first (1), default/second (1)")
    assert (nodes["share1"]["state"], nodes["volc1"]["state"]) == ("drift", "ok")
    kubectl("delete", "pods", "first", "second")


def test_another_unit_drains_and_restarts_the_extender(fleet):
    def extender():
        return get("pods", "-A", "-l", "gpufleet/extender")["items"][0]["metadata"]["uid"]

    before = extender()
    change = {"gpu_class": "gpushare", "gpu_gpushare_unit": "MiB"}
    fleet.refuses(["share1"], "--limit", "share1", **change).says("from GiB to MiB", "gpu_allow_drain")
    fleet.succeeds("--limit", "share1", gpu_allow_drain=True, **change).says("another amount of memory", COMPUTED)
    assert (offers("share1")[MEMORY], extender() == before) == (7982, False)


def test_a_class_goes_only_when_no_node_has_it_and_its_entry_before_its_extender(fleet):
    retired = {"gpu_remove_classes": "gpushare, volcano, mps"}
    fleet.refuses(HOSTS, "--limit", "cp1", **retired).says("the class of share1")
    output = fleet.succeeds("--limit", "share1", playbook="remove_node", gpu_confirm="share1", **retired).output
    assert output.index("Tell this scheduler") < output.index("Remove what the classes")
    assert MEMORY not in shell("cp1", "cat /etc/kubernetes/scheduler-config.yaml")
    kinds = "daemonsets,services,configmaps,secrets,serviceaccounts,clusterroles,clusterrolebindings"
    kinds += ",mutatingadmissionpolicies,mutatingadmissionpolicybindings"
    left = [name for name in kubectl("get", kinds, "-n", "kube-system", "-o", "name").split() if "gpufleet" in name]
    assert left == ["daemonset.apps/gpufleet-exclusive"]
    assert "share1" not in kubectl("get", "nodes")


def test_a_removed_node_joins_again(fleet):
    fleet.succeeds("--limit", "share1").says("join the cluster as share1", COMPUTED)
    assert offers("share1") == {GPU: 1}


def by_hand(_fleet):
    labels = {"name": "theirs"}
    sockets = "/var/lib/kubelet/device-plugins"
    container = {"name": "plugin", "image": f"{PLUGIN}:v0.20.0", "volumeMounts": [{"name": "s", "mountPath": sockets}]}
    pod = {"containers": [container], "volumes": [{"name": "s", "hostPath": {"path": sockets}}]}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    manifest = {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "theirs"}, "spec": spec}
    kubectl("create", "-f", "-", stdin=json.dumps(manifest))
    return "applied by hand"


def by_helm(fleet):
    kubeconfig = fleet.folder / "kubeconfig"
    kubeconfig.write_text(shell("cp1", "cat /etc/kubernetes/admin.conf"))
    values = f"--set=affinity=null,allowDefaultNamespace=true,fullnameOverride=theirs,image.repository={PLUGIN}"
    chart = ["mine", "nvidia-device-plugin", f"--repo={SETTINGS['gpu_device_plugin_chart']}"]
    subprocess.run([SETTINGS["gpu_helm_program"], "install", *chart, values, f"--kubeconfig={kubeconfig}"], check=True)
    return "Helm release mine"


@pytest.mark.parametrize("install", [by_hand, by_helm])
def test_takeover_goes_one_node_at_a_time_and_pods_keep_running(fleet, install):
    def theirs():
        pods = [pod for pod in get("pods")["items"] if pod["metadata"]["name"].startswith("theirs-")]
        return {pod["spec"]["nodeName"]: pod["metadata"]["uid"] for pod in pods}

    kubectl("delete", "daemonset", "theirs", "--ignore-not-found", "--cascade=foreground")
    as_it_is = {"gpu_toolkit_isolation": False}  # a cluster that was built by hand has none
    fleet.succeeds(gpu_allow_drain=True, **as_it_is)
    kubectl("label", "nodes", "--all", "gpufleet/class-", "gpufleet/taken-over-")
    kubectl("annotate", "nodes", "--all", "gpufleet/managed-")
    eventually(lambda: not get("pods", "-A", "-l", "gpufleet/plugin")["items"])
    owner = install(fleet)
    kubectl("rollout", "status", "daemonset/theirs", "--timeout=120s")
    eventually(lambda: offers("volc1") == offers("share1") == {GPU: 1})
    deploy("train", "volc1", 1)
    job, plugins = running("train"), theirs()
    assert fleet.status(gpu_class="")[1]["volc1"]["state"] == "ok"

    fleet.refuses(["volc1"]).says(f"default/theirs ({owner})", "gpu_takeover=true")
    fleet.refuses(["volc1"], gpu_takeover=True).says("the pods that hold a card (default/train-")
    watch.start()
    fleet.succeeds("--limit", "volc1", gpu_takeover=True, **as_it_is).says("nothing was evicted")
    assert theirs() == {"share1": plugins["share1"]}
    fleet.succeeds(gpu_takeover=True, **as_it_is)
    assert watch.plugins_in_turn(watch.stop(), "volc1") == ["theirs-", "exclusive"]
    assert (running("train"), theirs(), offers("volc1"), out_of_service("volc1")) == (job, {}, {GPU: 1}, None)
    fleet.changes_nothing(HOSTS, **as_it_is)
