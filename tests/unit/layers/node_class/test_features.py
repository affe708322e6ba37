"""The labels of GPU Feature Discovery."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts import health
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.node_class import features
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status import record

from tests.unit.action.task import Task
from tests.unit.cluster.fake_api import NODE, merge_patch
from tests.unit.clusters import cluster, daemon_set, node, plan
from tests.unit.hosts import A100, ADDRESS, K80, T4, V100, card, changed, gpu, serving

FOUND = {"cuda": "12.4", "machine": "PowerEdge R750 (Rev. 2)", "mig_devices": {}}
PRODUCT = "nvidia.com/gpu.product"
REPORT = """Driver Version                            : 610.57.04 [Deprecated]
CUDA Version                              : 13.3 [Deprecated; will be removed]
GPU 00000000:3B:00.0
    MIG Device
        Device Attributes
            Shared
                Multiprocessor count      : 42
                JPG count                 : N/A
        Shared FB Memory Usage
            Total                         : 19968 MiB
        Shared BAR1 Memory
            Total                         : 32767 MiB
    MIG Device
        FB Memory Usage
            Total                         : 4864 MiB
    FB Memory Usage
        Total                             : 40960 MiB
GPU 00000000:5E:00.0
    MIG Device                            : None
"""


def host(variables=None, device=T4, found=None, facts=None, **listed):
    cards = {"cards": [card(device, "nvidia")], "driver__smi__gpus": [gpu(bus_id=f"0000{ADDRESS}", **listed)]}
    return serving(variables=variables, **{**cards, "health__features": found or FOUND, **(facts or {})})


def labels(*arguments, **keywords):
    found = features.of_host(host(*arguments, **keywords))
    return {key.removeprefix("nvidia.com/"): value for key, value in found.items()}


def labelled(item=None, wanted=None):
    item = item or node()
    return merge_patch(item, features.patch(item, features.of_host(host()) if wanted is None else wanted))


def test_a_whole_card():
    assert labels(capability="7.5") == {
        "vgpu.present": "false",
        **{"cuda.driver.major": "550", "cuda.driver.minor": "163", "cuda.driver.rev": "01"},
        **{"cuda.driver-version.major": "550", "cuda.driver-version.minor": "163"},
        **{"cuda.driver-version.revision": "01", "cuda.driver-version.full": "550.163.01"},
        **{"cuda.runtime.major": "12", "cuda.runtime.minor": "4", "cuda.runtime-version.full": "12.4"},
        **{"cuda.runtime-version.major": "12", "cuda.runtime-version.minor": "4"},
        **{"gpu.product": "Tesla-T4", "gpu.count": "1", "gpu.memory": "15360", "gpu.family": "turing"},
        **{"gpu.compute.major": "7", "gpu.compute.minor": "5", "gpu.replicas": "1", "gpu.sharing-strategy": "none"},
        **{
            "gpu.machine": "PowerEdge-R750-Rev.-2",
            "gpu.mode": "compute",
            "mig.capable": "true",
            "mps.capable": "false",
        },
    }


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (
            {"variables": {"gpu_class": "mps", "gpu_replicas": 3}},
            {"gpu.replicas": "3", "gpu.sharing-strategy": "mps", "mps.capable": "true", "gpu.product": "Tesla-T4"},
        ),
        ({"variables": {"gpu_class": "time_slicing"}}, {"gpu.sharing-strategy": "time-slicing"}),
        ({"capability": "8.9"}, {"gpu.family": "ada-lovelace"}),
        ({"capability": "12.0"}, {"gpu.family": "blackwell", "gpu.compute.major": "12"}),
        ({"capability": "[N/A]", "device": V100}, {"gpu.family": "volta", "gpu.compute.minor": "0"}),
        ({"device": K80}, {"gpu.family": "kepler", "gpu.compute.minor": "7"}),
        ({"memory": 0, "name": "x" * 64}, {"gpu.memory": None, "gpu.product": None}),
        ({"facts": {"driver__loaded": "595.80"}}, {"cuda.driver.rev": "", "cuda.driver-version.full": "595.80"}),
    ],
)
def test_what_differs(arguments, expected):
    found = labels(**arguments)
    assert {key: found.get(key) for key in expected} == expected


@pytest.mark.parametrize(("uuid", "clique"), [("0000-0000", None), ("7a1e-00f0", "7a1e-00f0.4")])
def test_only_cards_that_nvlink_joins_across_hosts_have_a_clique(uuid, clique):
    fabric = {"State": "Completed", "Status": "Success", "ClusterUUID": uuid, "CliqueId": "4"}
    assert labels(facts={f"health__cards__{ADDRESS}__fabric": fabric}).get("gpu.clique") == clique


def test_mig_devices_are_described_from_the_report():
    read = health.features(REPORT)
    devices = [{"memory": "19968", "multiprocessors": "42"}, {"memory": "4864"}]
    assert read == {"cuda": "13.3", "mig_devices": {ADDRESS: devices}}
    found = labels({"gpu_class": "mig"}, A100, {**FOUND, **read}, mig=True, name="A 100", devices=["3g.20gb", "1g.5gb"])
    expected = {"mig.strategy": "mixed", "gpu.replicas": "0", "mig-1g.5gb.memory": "4864", "mig-3g.20gb.count": "1"}
    assert {
        **expected,
        "mig-3g.20gb.product": "A-100-MIG-3g.20gb",
        "mig-3g.20gb.slices.gi": "3",
    }.items() <= found.items()


def test_they_stay_as_they_are_while_a_card_cannot_be_read():
    two = [card(T4, "nvidia"), {**card(T4, "nvidia"), "address": "0000:5e:00.0"}]
    for unread in (serving(), host(facts={"cards": two}), host(unread="it hangs")):
        assert features.patch(labelled(), features.of_host(unread)) == {}


def test_a_serving_node_gets_them_with_nothing_disturbed_and_then_has_no_work(api):
    planned = plan(host())
    assert (planned["verify"]["steps"], any(planned["service"].values())) == (["describe"], False)
    arguments = {"plan": planned["verify"], "kubeadm_steps": [], "ends_maintenance": False}
    assert Task(host(), api=api).succeeds("prove_node", node="gpu1", **arguments)["changed"]
    assert api.objects[NODE]["metadata"]["labels"][PRODUCT] == "Tesla-T4"
    assert plan(host(), cluster(api.objects[NODE]))["steps"] == []


def test_they_go_when_they_are_turned_off_or_the_node_leaves():
    off = labelled(labelled(), features.of_host(host({"gpu_feature_labels": "false"})))
    assert off["metadata"] == node()["metadata"]
    left = merge_patch(labelled(), marks.unmark_patch(labelled()))
    assert (left["metadata"]["labels"], left["metadata"]["annotations"]) == ({}, {})


def test_a_label_that_somebody_else_has_set_is_neither_changed_nor_removed():
    item = labelled(node(metadata__labels={PRODUCT: "ours"}))
    assert [item["metadata"]["labels"][key] for key in (PRODUCT, "nvidia.com/gpu.count")] == ["ours", "1"]
    assert labelled(item, {})["metadata"]["labels"] == {PRODUCT: "ours"}


def test_the_real_discovery_takes_them_over():
    item = changed(labelled(), {"metadata__annotations__nfd.node.kubernetes.io/feature-labels": PRODUCT})
    after = labelled(item)["metadata"]
    assert after["labels"] == item["metadata"]["labels"] and marks.FEATURES not in after["annotations"]
    assert PRODUCT not in marks.unmark_patch(item)["metadata"]["labels"]
    assert features.patch(node(metadata__labels={"nvidia.com/gfd.timestamp": "1"}), features.of_host(host())) == {}


def test_no_label_draws_anothers_daemon_set_unless_that_is_asked_for():
    mps, key = host({"gpu_class": "mps"}), "nvidia.com/mps.capable"
    theirs = changed(daemon_set(), {"spec__template__spec__nodeSelector": {key: "true"}})
    assert (features.withheld(mps, [daemon_set()]), features.withheld(mps, [theirs])) == ([], [key])
    assert key not in features.patch(node(), features.of_host(mps), [key])["metadata"]["labels"]
    assert features.PRESENT.items() <= plan(host({"gpu_present_labels": True}))["node_class"]["labels"].items()
    assert features.PRESENT.keys().isdisjoint(labelled()["metadata"]["labels"])


def test_one_that_the_operator_no_longer_sets_becomes_ours_in_the_same_run():
    own = {**node()["metadata"]["labels"], PRODUCT: "mine"}
    item = labelled(merge_patch(node(), marks.class_patch(node(), own, [])))
    assert plan(host({"gpu_node_labels": {PRODUCT: "mine"}}), cluster(item))["steps"] == []
    assert plan(host(), cluster(item))["verify"]["steps"] == ["wait", "describe"]


def test_status_shows_labels_that_are_out_of_date_as_drift():
    assert record.build("gpu1", host(), plan(host()), None, None)["drift"] == [features.STEP]
