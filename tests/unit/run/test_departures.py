"""Removing a machine that has died, and a control plane."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import etcd
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import HostError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import departures
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run.state import Run

from tests.unit.action.task import observation
from tests.unit.clusters import assert_refused, cluster, node
from tests.unit.hosts import changed, serving
from tests.unit.layers.scheduler_policy.test_planner import control_node, control_plane
from tests.unit.run.test_jobs import JOINED, run

PLANES = ("cp1", "cp2", "cp3")
SHARED = {"controlPlaneEndpoint": "192.0.2.1:6443"}


def members(*down):
    return [
        {"id": name[-1], "name": name, "addresses": [], "votes": True, "healthy": name not in down} for name in PLANES
    ]


def removal(dead=(), ready=(), down=None, why="timed out", config=SHARED, planes=PLANES, facts=None, **variables):
    """Plan for the whole inventory, in which the `dead` can't be reached and are NotReady unless `ready`."""
    state = {"members": members(*(dead if down is None else down)), "error": ""}
    own = {"own_files": JOINED, "kubelet__control_plane": True, "etcd": state, **(facts or {})}
    hosts = [*(control_plane(name, variables, **own) for name in planes), serving(variables=variables)]
    seen = {host.name: observation(host) for host in hosts}
    for name in dead:
        seen[name] = {key: value for key, value in seen[name].items() if key != "facts"} | {"lost": why}
    items = [*map(control_node, planes), node()]
    failed = {"status__conditions": [{"type": "Ready", "status": "Unknown"}]}
    items = [changed(each, failed) if each["metadata"]["name"] in set(dead) - set(ready) else each for each in items]
    where, named = cluster(*items, cluster_config=config), {*dead, *variables.get("gpu_confirm", "").split(",")}
    in_run = [
        host for host in hosts if host.name not in dead and (host.name in named or "gpu_confirm" not in variables)
    ]
    hostvars = {name: {"__gpu_seen": each} for name, each in seen.items()}
    groups = {"kube_control_plane": list(planes), "kube_node": ["gpu1"]}
    known = Run(
        {"groups": groups, "ansible_play_batch": list(seen), "hostvars": hostvars, **hostvars["gpu1"]}, "remove_node"
    )
    result = run("remove_node", in_run, where)
    departures.complete(result, known, {name: seen[name] for name in dead}, where)
    return result


def steps(result):
    assert not result["refusals"] and not any(plan["refusals"] for plan in result["hosts"].values())
    return {name: plan["job"]["steps"] for name, plan in result["hosts"].items() if plan["steps"]}


def test_a_dead_worker_is_forgotten_and_no_other_host_is_touched():
    result = removal(["gpu1"], gpu_confirm_gone="gpu1")
    assert (steps(result), result["new"], result["serving"]) == ({"gpu1": ["forget_node"]}, ["gpu1"], [])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"dead": ["gpu1"], "gpu_confirm": "gpu1"}, "-e gpu_confirm_gone=gpu1"),
        ({"dead": ["gpu1"], "ready": ["gpu1"], "gpu_confirm_gone": "gpu1"}, "is Ready"),
        (
            {"dead": ["gpu1"], "why": "root@gpu1: Permission denied (publickey).", "gpu_confirm_gone": "gpu1"},
            "it answers",
        ),
        ({"gpu_confirm_gone": "gpu1", "gpu_confirm": "gpu1"}, "it answers"),
    ],
)
def test_a_host_that_may_be_alive_is_not(arguments, words):
    assert_refused(removal(**arguments)["hosts"]["gpu1"], words)


def test_a_control_plane_leaves_etcd_through_one_that_stays_dead_or_alive():
    dead, alive = removal(["cp1"], gpu_confirm_gone="cp1"), removal(gpu_confirm="cp1")
    assert steps(dead) == {"cp1": ["forget_node", "remove_member"]}
    assert steps(alive) == {"cp1": ["reset_kubeadm", "delete_node", "remove_member"]}
    assert [each["hosts"]["cp1"]["job"]["remove_member"] for each in (dead, alive)] == [
        {"member": "1", "through": "cp2"}
    ] * 2
    assert alive["hosts"]["cp1"]["service"]["drain"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"down": ["cp3"]}, "1 healthy member(s) of 2, and needs 2. Not healthy: cp3"),
        ({"config": {}}, "at this host's own address"),
        ({"facts": {"etcd": {"members": [], "error": "no answer"}}}, "no answer"),
        ({"facts": {"kubelet__kubespray": True}}, "managed by kubespray"),
    ],
)
def test_a_control_plane_that_the_cluster_needs_stays(arguments, words):
    assert_refused(removal(gpu_confirm="cp1", **arguments)["hosts"]["cp1"], words)


def test_two_never_go_at_once_and_the_only_one_or_one_with_a_class_stays():
    assert_refused(removal(gpu_confirm="cp1,cp2"), "one at a time")
    assert (
        steps(removal(gpu_confirm="cp1", planes=["cp1"]))
        == steps(removal(gpu_confirm="cp1", gpu_class="exclusive"))
        == {}
    )


def test_the_quorum_is_checked_again_at_the_last_moment(host, monkeypatch):
    calls = []
    monkeypatch.setattr(etcd, "_call", lambda machine, url, path, body: calls.append(body))
    monkeypatch.setattr(etcd, "members", lambda machine: members("cp3"))
    with pytest.raises(HostError, match="Not healthy: cp3"):
        etcd.remove(host.machine, "1", check_only=False)
    assert [etcd.remove(host.machine, *each) for each in (("9", False), ("3", True))] == [False, True] and calls == []
    assert etcd.remove(host.machine, "3", check_only=False) and calls == [{"ID": "3"}]
