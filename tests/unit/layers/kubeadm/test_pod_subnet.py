"""A host whose bridge has the pod subnet of a Node that has gone."""

from tests.unit.action.task import Task
from tests.unit.cluster.fake_api import NODE
from tests.unit.clusters import assert_refused, cluster, node, plan
from tests.unit.hosts import bare, serving

OLD = {"runtime__pod_subnets": ["10.244.2.1/24"]}


def test_a_node_that_was_deleted_gets_its_subnet_back_unless_another_has_it(api):
    wanted = plan(serving(**OLD), cluster())["kubeadm"]
    assert (wanted["steps"], wanted["pod_subnets"]) == (["register", "restart"], ["10.244.2.0/24"])
    assert_refused(
        plan(serving(**OLD), cluster(node("gpu2", spec={"podCIDR": "10.244.2.0/24"}))), "gone to gpu2", "Reboot"
    )
    del api.objects[NODE]
    results = [
        Task(serving(), api=api).succeeds("register_node", node="gpu1", pod_subnets=wanted["pod_subnets"])
        for __ in "ab"
    ]
    assert ([each["changed"] for each in results], api.objects[NODE]["spec"]["podCIDR"]) == (
        [True, False],
        "10.244.2.0/24",
    )


def test_a_host_that_joins_drops_a_bridge_that_its_node_does_not_fit():
    assert "cni0" in plan(bare(**OLD))["kubeadm"]["old_bridge"]["interfaces"]
    same = cluster(node(ready=False, spec={"podCIDRs": ["10.244.2.0/24"]}))
    assert "old_bridge" not in plan(bare(**OLD), same)["kubeadm"]["steps"] + plan(bare())["kubeadm"]["steps"]
