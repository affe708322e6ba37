"""--tags and --skip-tags choose which roles are planned, and never skip a proof."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common.draft import HOST_LAYERS, LAYERS
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import new_cluster
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.plan import HostPlan
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet, host_planner, tags
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run.tags import Tags

from tests.unit.clusters import assert_refused, cluster, node, plan
from tests.unit.hosts import bare, serving, typed

NEW_DRIVER = {"gpu_driver_version": "580.178.04", "gpu_allow_drain": True}


def but(*roles):
    return [role for role in LAYERS if role not in roles]


@pytest.mark.parametrize(
    ("given", "chosen"),
    [
        (Tags(["all"], []), None),
        (Tags(["tagged"], ["never"]), None),
        (Tags(["verify", "cuda", "preflight"], []), ["cuda", "verify"]),
        (Tags(["all"], ["cuda"]), but("cuda")),
        (Tags(["cuda", "verify"], ["verify"]), ["cuda"]),
        (Tags(["gpu"], ["notest"], ["always", "gpu"], shared=True), None),
        (Tags(["monitoring", "cuda"], [], ["always"], shared=True), ["cuda"]),
        (Tags(["monitoring", "always"], [], ["always"], shared=True), []),
    ],
)
def test_tags_choose_roles(given, chosen):
    assert tags.choose(given, LAYERS) == chosen


@pytest.mark.parametrize(
    ("given", "offered", "error"),
    [
        (Tags(["driver"], []), LAYERS, "no tag driver. Did you mean nvidia_driver"),
        (Tags(["all"], ["Container-Toolkit"]), LAYERS, "Did you mean container_toolkit"),
        (Tags(["kubeadm"], []), HOST_LAYERS, "no tag kubeadm"),
        (Tags(["cuda"], []), (), "takes no tags"),
        (Tags(["all"], ["verify"], shared=True), (), "only as a whole"),
        (Tags(["all"], ["preflight"]), LAYERS, "No run can go without preflight"),
        (Tags(["report"], []), LAYERS, "choose no role"),
        (Tags(["all"], ["all"]), LAYERS, "choose no role"),
    ],
)
def test_a_tag_that_would_do_nothing_is_refused(given, offered, error):
    with pytest.raises(FleetError, match=error):
        tags.choose(given, offered)


def tagged(host, roles, where=None):
    where = where or (cluster(node()) if host.joined else cluster())
    return typed(fleet.plan([host], list(LAYERS), where, tagged=roles)["hosts"][host.name], HostPlan)


def busy(result):
    assert result["refusals"] == []
    return [role for role in LAYERS if result[role]["steps"]]


@pytest.mark.parametrize(
    "roles", [["nvidia_driver"], list(HOST_LAYERS), but("verify"), but("verify", "device_plugin", "node_class")]
)
def test_a_drain_is_always_followed_by_the_plugin_and_the_proof(roles):
    result = tagged(serving(variables=NEW_DRIVER), roles)
    assert busy(result) == ["nvidia_driver", "node_class", "verify"]
    assert (result["service"]["drain"], result["verify"]["steps"][0], result["container_proof"]) == (
        True,
        "prove",
        False,
    )
    assert result["job"]["rollback"]["settings"]["gpu_driver_version"] == "550.163.01"


def test_a_tag_is_no_consent():
    assert_refused(tagged(serving(variables={**NEW_DRIVER, "gpu_allow_drain": False}), ["nvidia_driver"]), "consent")


def test_the_work_of_other_roles_waits():
    host = serving(variables={**NEW_DRIVER, "gpu_class": "time_slicing", "gpu_toolkit_version": "1.19.1"})
    result = tagged(host, ["nvidia_driver"])
    assert busy(result) == ["nvidia_driver", "node_class", "verify"]
    assert (result["node_class"]["steps"], result["verify"]["resources"]) == (["unpark"], {"nvidia.com/gpu": 1})
    assert busy(tagged(host, ["cuda"])) == []


def test_labels_alone_need_no_drain_although_a_driver_waits():
    result = tagged(serving(variables={**NEW_DRIVER, "gpu_node_labels": {"rack": "7"}}), ["node_class"])
    assert (busy(result), result["service"]["taint"]) == (["node_class", "verify"], False)


def test_a_node_that_an_earlier_run_left_out_is_proven():
    left = node(spec__taints=[marks.UNPROVEN])
    left["metadata"]["annotations"]["gpufleet/out"] = '{"format": 1, "reason": "cut off"}'
    assert tagged(serving(), ["cuda"], cluster(left))["verify"]["steps"][0] == "prove"


@pytest.mark.parametrize(
    ("host", "roles", "missing"),
    [
        (serving(variables={"gpu_class": "time_slicing", "gpu_allow_drain": True}), ["node_class"], "device_plugin"),
        (bare(), ["kubeadm"], "container_runtime"),
        (bare(), ["container_runtime"], "container_toolkit"),
        (bare(), but("nvidia_driver"), "nvidia_driver"),
    ],
)
def test_work_that_the_chosen_roles_depend_on_is_named_beforehand(host, roles, missing):
    assert_refused(tagged(host, roles), "leave out work", missing)


def test_a_bare_host_gets_only_its_driver():
    assert busy(tagged(bare(), ["nvidia_driver"])) == ["nvidia_driver"]


def test_a_new_node_stays_closed_without_the_tag_verify():
    result = tagged(bare(), but("verify"))
    assert (busy(result), result["kubeadm"]["taints"]) == (
        [role for role in busy(plan(bare())) if role != "verify"],
        [marks.UNPROVEN],
    )
    assert "takes no workloads until" in result["notes"][0]


def test_the_result_asks_no_cluster_that_the_tags_did_not_create():
    host = bare()
    none_yet = new_cluster.target([host.name], [host.name], {host.name: host}, {})
    assert not fleet.plan([host], list(LAYERS), none_yet, tagged=["nvidia_driver"])["has_cluster"]
    assert fleet.plan([host], list(LAYERS), none_yet)["has_cluster"]


def test_the_runtimes_role_alone_serves_a_host_with_no_card():
    result = host_planner.plan(bare(variables={"gpu_class": ""}, cards=[]), ["container_runtime"], None)
    assert (busy(result), result["container_runtime"]["wanted"]["nvidia_binary"]) == (["container_runtime"], None)
