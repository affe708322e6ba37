"""Variables that were meant to be ours."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model import specs
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import spelling


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("gpu_clas", "gpu_class"),
        ("gpu_calss", "gpu_class"),
        ("GPU_CLASS", "gpu_class"),
        ("gpu-class", "gpu_class"),
        ("gpu_drivers_version", "gpu_driver_version"),
        ("gpu_allow_reboots", "gpu_allow_reboot"),
        ("gpu_replica", "gpu_replicas"),
        ("gpu_max_unavaliable", "gpu_max_unavailable"),
    ],
)
def test_a_slip_is_told_what_it_meant(name, meant):
    assert spelling.misspelt([name, "gpu_class", "ansible_host", 7], specs.options()) == {name: meant}


@pytest.mark.parametrize(
    "name",
    ["gpu_node", "gpu_count", "gpu_model", "gpu_operator_enabled", "gpufleet_plan", "class", "gpu_" + "x" * 10**6],
    ids=lambda name: name[:20],
)
def test_the_users_own_are_left_alone(name):
    assert spelling.misspelt([name], specs.options()) == {}


def test_one_warning_serves_all_hosts():
    (warning,) = spelling.warnings({f"n{number}": {"gpu_clas": "gpu_class"} for number in range(5)} | {"cp1": {}})
    assert warning.endswith("Did you mean gpu_class? It is set for n0, n1, n2 and 2 more.")


def test_a_class_that_every_host_has_marks_only_those_in_a_group_like_ours():
    groups = {"a": ["gpus"], "b": ["Kube-Nodes", "rack1"], "c": ["bastion"]}
    assert spelling.strays(groups, ["kube_node"], class_is_for_all=True) == ["b (in Kube-Nodes)"]
    assert spelling.strays(groups, ["kube_node"], class_is_for_all=False)[0] == "a (in gpus)"
