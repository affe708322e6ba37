"""A class that hands out its cards by claims, and so has no count in allocatable, needs no edit to a shared file."""

import json

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils.cuda import program
from ansible_collections.gpufleet.k8s.plugins.plugin_utils import classes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes import workloads
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes.base import Companion, NodeClass, Plugin, Serving
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import reading
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cuda_check import challenge
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cuda_check.challenge import Challenge
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks

from tests.unit.action.task import Task
from tests.unit.cluster.fake_api import NODE, workload
from tests.unit.clusters import deployed, node, plan, plugin_pod, texts
from tests.unit.hosts import changed, serving
from tests.unit.sharing import DAEMON_SETS, UNLABELLED, fresh

DEVICES, NAME = "example.com/devices", "gpufleet-claimed"
SLICE = "/apis/example.com/v1/slices/gpu1"


class ByClaims(Serving):
    def offered(self, node, fetch):
        found = fetch(f"/apis/example.com/v1/slices/{node['metadata']['name']}")
        return {DEVICES: len(found["devices"])} if found else {}

    def held(self, pod, fetch):
        return {DEVICES: len(pod["spec"].get("resourceClaims", []))}

    def asking(self, request):
        return {"resources": {"claims": [{"name": "gpu"}]}}, {"resourceClaims": [{"name": "gpu"}]}


def driver(context):
    pod = {"containers": [{"name": "driver", "image": "example.com/driver:1"}]}
    return Plugin([NAME], [workloads.plugin(context, NAME, workloads.selector("claimed"), pod)])


CLAIMED = NodeClass(
    name="claimed",
    also_labelled={},
    plugin=driver,
    resources=lambda settings, memory: {DEVICES: len(memory)},
    registers=(DEVICES,),
    serving=ByClaims(),
)


@pytest.fixture
def host(monkeypatch):
    """As if a module in classes/ defined it."""
    caches = (classes._registrant, classes._servings)
    monkeypatch.setitem(classes.ALL, "claimed", CLAIMED)
    for cache in caches:
        cache.cache_clear()
    yield serving(variables={"gpu_class": "claimed", "gpu_toolkit_isolation": False}, toolkit_config="")
    for cache in caches:
        cache.cache_clear()


@pytest.fixture
def planned(host, api, monkeypatch):
    """The plan has been carried out but for its proof, and the class's pod has published one device."""
    new = node(status__allocatable={}, spec__taints=[marks.UNPROVEN], **UNLABELLED)
    result, task = plan(host, fresh(new)), Task(host, api=api)
    api.objects = {"/version": api.objects["/version"], SLICE: {"devices": ["gpu-0"]}}
    api.store(NODE, new)
    task.succeeds("deploy_plugins", plans=[result])
    task.succeeds("label_node", node="gpu1", plan=result["node_class"], unproven=True)
    api.store(f"{DAEMON_SETS}/{NAME}", deployed(api.objects[f"{DAEMON_SETS}/{NAME}"]))
    api.add_pod(changed(plugin_pod(owner=NAME), {"spec__containers": [{"image": "example.com/driver:1"}]}))
    monkeypatch.setattr(reading, "discovery", lambda api: (None, fresh().snapshot.ca_hashes))
    return result


def prove(host, api, planned, monkeypatch):
    monkeypatch.setattr(challenge.secrets, "randbits", lambda bits: 7)
    outcome = {"card": "", "devices": 1, "model": "T4", "digest": Challenge().digest, "over_limit": False}
    api.log = program.MARK + json.dumps(outcome)
    api.pod_statuses = [{"phase": "Succeeded", "containerStatuses": [{"state": {"terminated": {}}}]}]
    arguments = {"node": "gpu1", "plan": planned["verify"], "kubeadm_steps": [], "ends_maintenance": False}
    return Task(host, api=api).run("prove_node", **arguments)


def test_it_is_planned(planned):
    assert (planned["refusals"], planned["verify"]["steps"]) == ([], ["prove"])
    assert "deploy what the claimed class runs: example.com/driver:1" in texts(planned)


def test_it_is_proven_by_a_pod_with_a_claim(host, api, planned, monkeypatch):
    assert "computed the right answer" in prove(host, api, planned, monkeypatch)["evidence"]
    pod = next(each for each in api.created if each.get("kind") == "Pod")["spec"]
    assert pod["resourceClaims"] and "limits" not in pod["containers"][0]["resources"]
    assert not marks.is_unproven(api.objects[NODE])


def test_it_stays_closed_while_it_publishes_too_few_devices(host, api, planned, monkeypatch):
    api.objects[SLICE] = {"devices": []}
    assert f"{DEVICES} is 0, not 1" in prove(host, api, planned, monkeypatch)["msg"]


def test_status_shows_what_it_offers_who_holds_that_and_when_it_is_broken(host, api, planned, monkeypatch):
    prove(host, api, planned, monkeypatch)
    api.add_pod(
        changed(workload(), {"spec__resourceClaims": [{"name": "gpu"}], "spec__containers": [{"image": "job"}]})
    )
    (entry,) = Task(host, api=api).succeeds("show_status")["ansible_stats"]["data"]["gpufleet_status"]["nodes"]
    assert (entry["state"], entry["resources"]) == ("ok", {DEVICES: {"expected": 1, "allocatable": 1}})
    assert [each["pods"] for each in entry["allocations"]] == [[{"name": "ml/train", "amount": 1}]]
    del api.objects[SLICE]
    (entry,) = Task(host, api=api).succeeds("show_status")["ansible_stats"]["data"]["gpufleet_status"]["nodes"]
    assert (entry["state"], entry["fault"]["evidence"]) == ("broken", f"{DEVICES} is 0, not 1")


def test_a_further_daemon_set_comes_beside_any_class(host, monkeypatch):
    def agent(node_class, context):
        pod = {"containers": [{"name": "agent", "image": "example.com/agent:1"}]}
        selector = workloads.selector(node_class.name)
        return Companion("agent", [workloads.plugin(context, "agent", selector, pod)], {"example.com/agent": "on"})

    monkeypatch.setattr(classes, "COMPANIONS", [*classes.COMPANIONS, agent])
    result = plan(host.taking({"gpu_metrics": True, "named": ["gpu_metrics", "gpu_toolkit_isolation"]}), fresh())
    assert result["verify"]["daemon_sets"] == [NAME, f"{NAME}-metrics", "agent"]
    assert result["node_class"]["labels"]["example.com/agent"] == "on"
