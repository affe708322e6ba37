"""A host's whole plan: its layers, the consent it needs, and when it is proven."""

import json

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import host_planner

from tests.unit.clusters import GPU, assert_refused, cluster, daemon_set, node, plan, plugin_pod
from tests.unit.hosts import CGROUPFS, bare, card, changed, holder, running, serving

UPGRADE = {"gpu_driver_version": "580.65.06"}
NOUVEAU = {"cards": [card(driver="nouveau")], "driver__rivals": {"nouveau": 1}}
NO_SERVICE = {"taint": False, "drain": False, "park": False, "holders": [], "vacant": False}


def steps(result):
    return {name: result[name]["steps"] for name in host_planner.LAYERS if result[name]["steps"]}


def test_bare_host():
    result = plan(bare(), cluster(daemon_sets=[]))
    assert steps(result) == {
        "nvidia_driver": ["blacklist", "prerequisites", "install", "persistence"],
        "container_toolkit": ["install", "links", "isolation"],
        "container_runtime": ["install", "configure"],
        "kubeadm": ["packages", "kernel", "enable", "join"],
        "device_plugin": ["deploy"],
        "node_class": ["label"],
        "verify": ["prove"],
    }
    assert (result["refusals"], result["service"], result["verify"]["resources"]) == ([], NO_SERVICE, {GPU: 1})
    assert result["kubeadm"]["taints"] == [marks.UNPROVEN]
    assert json.loads(json.dumps(result)) == result


def test_converged_host_has_no_work_and_needs_no_probe():
    result = plan(serving())
    assert [result[key] for key in ("steps", "refusals", "notes", "diff", "needs_packages", "needs_files")] == [[]] * 6
    assert result["service"] == NO_SERVICE


def test_plain_worker_is_joined_without_gpu_work():
    result = plan(bare(variables={"gpu_class": ""}))
    assert set(steps(result)) == {"container_runtime", "kubeadm", "verify"}
    assert (result["kubeadm"]["taints"], result["verify"]["steps"]) == ([], ["wait"])
    assert "nvidia" not in str(result["diff"])


def test_joined_plain_worker_is_left_alone_but_its_label_is_reported():
    result = plan(serving(variables={"gpu_class": ""}, config="[broken", swap__active=["/swapfile"]))
    assert result["steps"] == result["refusals"] == []
    assert "still labelled gpufleet/class=exclusive" in result["notes"][0]


def test_problems_of_all_layers_come_together():
    result = plan(bare(cards=[], config="[broken", system__hostname="gpu_1"))
    for words in ("no NVIDIA card", "config.toml is not valid TOML", "can't be a node's name"):
        assert_refused(result, words)


@pytest.mark.parametrize(
    ("builder", "variables", "facts", "consent"),
    [
        (bare, {}, NOUVEAU, "gpu_allow_reboot"),
        (serving, UPGRADE, {}, "gpu_allow_drain"),
        (serving, {}, CGROUPFS, "gpu_allow_drain"),
        (serving, {"gpu_node_taints": ["a:NoExecute"]}, {}, "gpu_allow_drain"),
        (serving, {"gpu_toolkit_version": "1.20.0"}, {"driver__holders": [holder("pod")]}, "gpu_allow_drain"),
        (serving, {"gpu_allow_drain": "yes"}, {"driver__loaded": "550.90.07"}, "gpu_allow_reboot"),
        (serving, {"gpu_allow_reboot": "yes"}, {"driver__loaded": "550.90.07"}, "gpu_allow_drain"),
    ],
)
def test_disruption_needs_consent(builder, variables, facts, consent):
    assert_refused(plan(builder(variables={**variables, consent: "false"}, **facts)), f"{consent}=true")
    allowed = plan(builder(variables={**variables, consent: "true"}, **facts))
    assert (allowed["refusals"], allowed["service"]["drain"]) == ([], builder is serving)


def test_controller_is_never_rebooted():
    assert_refused(plan(bare(variables={"gpu_allow_reboot": True}, local=True, **NOUVEAU)), "is the controller")


def test_role_run_alone_disturbs_no_node():
    host = serving(variables={**UPGRADE, "gpu_allow_drain": True})
    assert_refused(host_planner.plan(host, ["nvidia_driver"], None), "a role does not drain", "gpu_allow_drain")


def test_cluster_role_run_alone_needs_a_node():
    assert_refused(host_planner.plan(bare(), ["node_class"], cluster()), "no node named gpu1", "kubeadm role")


@pytest.mark.parametrize(
    ("host", "where", "verify"),
    [
        (
            serving(),
            cluster(node(metadata__labels={}, metadata__annotations={}), daemon_sets=[], plugin_pods={}),
            "wait count",
        ),
        (serving(variables={"gpu_node_labels": {"team": "ml"}}), None, "wait"),
        (serving(), cluster(node(gpus=0)), "wait"),
        (serving(), cluster(node(spec__taints=[marks.UNPROVEN])), "prove"),
        (serving(), cluster(node(metadata__annotations={marks.CORDON: "{}"})), "prove"),
        (serving(), cluster(node(), plugin_pods={"gpu1": [plugin_pod(generation="0")]}), "prove"),
        (serving(runtime__containerd__loaded__default="runc"), None, "prove"),
        (serving(variables={"gpu_toolkit_version": "1.20.0"}), None, "prove"),
    ],
    ids=["adopted", "new label", "count is off", "left tainted", "left cordoned", "stale plugin", "restart", "toolkit"],
)
def test_taint_and_proof_pod_only_where_gpu_pods_could_break(host, where, verify):
    result = plan(host, where)
    assert (result["verify"]["steps"], result["refusals"]) == (verify.split(), [])
    assert result["service"] == {**NO_SERVICE, "taint": verify == "prove"}


def test_driver_change_parks_the_plugin_and_labels_the_node_again():
    result = plan(serving(variables=UPGRADE))
    assert (result["service"], result["node_class"]["steps"]) == (
        {**dict.fromkeys(NO_SERVICE, True), "holders": [], "vacant": False},
        ["label"],
    )


@pytest.mark.parametrize(("image", "expected"), [(None, []), ("example.com/plugin:2", ["deploy", "replace"])])
def test_plugin_changes_only_when_an_image_is_named(image, expected):
    where = cluster(node(), daemon_sets=[daemon_set(gpu_device_plugin_image="example.com/plugin:1")])
    assert plan(serving(variables={"gpu_device_plugin_image": image}), where)["device_plugin"]["steps"] == expected


@pytest.mark.parametrize(
    ("selector", "refused"), [({}, True), ({"classify": "nvidia-gpu-plugin"}, True), ({"a": "b"}, False)]
)
def test_foreign_plugin_is_refused_where_it_would_run(selector, refused):
    foreign = changed(
        daemon_set(), {"metadata": {"name": "old", "namespace": "gpu"}, "spec__template__spec__nodeSelector": selector}
    )
    assert ("DaemonSet gpu/old" in str(plan(bare(), cluster(daemon_sets=[foreign]))["refusals"])) is refused


def test_the_role_kubeadm_alone_fits_containerd_to_the_cluster_before_the_join():
    host = bare(**running("containerd", "1.7.28", None))
    diff = "\n".join(host_planner.plan(host, ["kubeadm"], cluster())["diff"])
    assert ('sandbox_image = "registry.k8s.io/pause:3.10"' in diff, "nvidia" in diff) == (True, False), diff
    assert steps(host_planner.plan(serving(), ["kubeadm"], cluster(node()))) == {}
