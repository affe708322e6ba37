"""Removing a machine that has died, and a control plane."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import etcd
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import HostError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import departures
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run.state import Run

from tests.unit.action.task import HostVars, observation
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


def removal(
    dead=(),
    state="Unknown",
    down=None,
    why="timed out",
    config=None,
    planes=PLANES,
    facts=None,
    edit=list,
    **variables,
):
    """Plan for the whole inventory, in which the `dead` can't be reached. `edit` changes the list of Nodes."""
    variables = {"gpu_remove_control_plane": True, **variables}
    etcd_state = {"members": members(*(dead if down is None else down)), "error": ""}
    own = {"own_files": JOINED, "kubelet__control_plane": True, "etcd": etcd_state, **(facts or {})}
    hosts = [*(control_plane(name, variables, **own) for name in planes), serving(variables=variables)]
    seen = {host.name: observation(host) for host in hosts}
    for name in dead:
        seen[name] = {key: value for key, value in seen[name].items() if key != "facts"} | {"lost": why}
    failed = {"status__conditions": [{"type": "Ready", "status": state}]}
    items = [
        changed(each, failed) if each["metadata"]["name"] in dead else each
        for each in [*map(control_node, planes), node()]
    ]
    where, named = (
        cluster(*edit(items), cluster_config=SHARED if config is None else config),
        variables.get("gpu_confirm", "").split(","),
    )
    in_run = [host for host in hosts if host.name not in dead and (host.name in named or named == [""])]
    hostvars = HostVars({name: {"__gpu_seen": each} for name, each in seen.items()})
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
        ({"dead": ["gpu1"], "state": "True", "gpu_confirm_gone": "gpu1"}, "is Ready"),
        ({"dead": ["gpu1"], "state": "False", "gpu_confirm_gone": "gpu1"}, "still reports"),
        ({"dead": ["gpu1"], "why": "Host key verification failed.", "gpu_confirm_gone": "gpu1"}, "it answers"),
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
        ({"facts": {"endpoint_addresses": ["192.0.2.10"]}}, "at this host's own address"),
        ({"planes": ["cp1"]}, "No other control plane"),
        ({"facts": {"own_files": {}}}, "not set up by us"),
        ({"facts": {"kubelet__joined": False, "network__addresses": []}}, "is another machine"),
        ({"facts": {"etcd": {"members": [], "error": "no answer"}}}, "no answer"),
        ({"facts": {"kubelet__kubespray": True}}, "managed by kubespray"),
    ],
)
def test_a_control_plane_that_the_cluster_needs_stays(arguments, words):
    assert_refused(removal(gpu_confirm="cp1", **arguments)["hosts"]["cp1"], words)


def test_two_never_go_at_once_and_none_without_its_own_consent():
    assert_refused(removal(gpu_confirm="cp1,cp2"), "one at a time")
    assert steps(removal(gpu_confirm="cp1", gpu_remove_control_plane=False)) == {}


def test_a_dead_control_planes_member_goes_although_its_node_has_gone_and_stays_if_it_answers():
    assert steps(removal(["cp1"], edit=lambda items: items[1:], gpu_confirm_gone="cp1")) == {"cp1": ["remove_member"]}
    assert_refused(removal(["cp1"], down=[], gpu_confirm_gone="cp1")["hosts"]["cp1"], "its etcd answers")


def test_a_name_that_fits_two_nodes_or_no_host_is_refused():
    def twins(items):
        return [*items[:-1], *(changed(items[-1], {"metadata__name": f"gpu1.{each}"}) for each in "ab")]

    assert_refused(removal(["gpu1"], edit=twins, gpu_confirm_gone="gpu1")["hosts"]["gpu1"], "gpu1.a or gpu1.b")
    assert removal(["gpu1"], edit=twins, gpu_confirm_gone="gpu1.b")["hosts"]["gpu1"]["node"] == "gpu1.b"
    assert_refused(removal(gpu_confirm_gone="gpu7"), "gpu7, which is no host")


@pytest.mark.parametrize(("down", "tight"), [([], False), (["cp3"], True), (["cp2", "cp3"], False)])
def test_a_renewal_restarts_no_etcd_that_the_quorum_hangs_on(host, monkeypatch, down, tight):
    monkeypatch.setattr(etcd, "members", lambda machine: members(*down))
    assert etcd.has_none_to_spare(host.machine) == tight


def test_the_quorum_is_checked_again_at_the_last_moment(host, monkeypatch):
    calls = []
    monkeypatch.setattr(etcd, "_call", lambda machine, url, path, body: calls.append(body))
    monkeypatch.setattr(etcd, "members", lambda machine: members("cp3"))
    with pytest.raises(HostError, match="Not healthy: cp3"):
        etcd.remove(host.machine, "1")
    assert not etcd.remove(host.machine, "9") and calls == []
    assert etcd.remove(host.machine, "3") and calls == [{"ID": "3"}]
