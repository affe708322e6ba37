"""However a record is damaged, it is read whole or named, and stops only what depends on it."""

import json
import random

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import records, store
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common.draft import LAYERS
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status import record
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status.cluster import Cluster
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet

from tests.unit.clusters import assert_refused, cluster, node
from tests.unit.hosts import DRIVER, WORKING_TOOLKIT, serving
from tests.unit.module_utils.fake_root import FakeRoot

# As release 0.1.0 wrote them, but for the cards, their health and the initramfs, which came later.
ON_HOSTS = {
    store.JOIN_RECORD: {},
    store.PACKAGE_RECORD: {"installed": ["kubelet"]},
    store.CLUSTER_RECORD: {"ca_sha256": "ab", "initialised": True},
    store.DRIVER_RECORD: {"method": "runfile", "versions": [DRIVER], "fabric_manager": False},
    store.LAYOUT_RECORD: {"class": "mig", "settings": {"gpu_mig_layout": ["7g.40gb"], "gpu_mig_card_layouts": {}}},
    store.STOPPED_RECORD: {"units": ["nvidia-dcgm"]},
    store.BLACKLISTING_RECORD: {},
    store.OLD_MODULE_RECORD: {},
}
ON_NODES = {
    marks.OUT: {"reason": "a", "run": "b", "maintenance": False, "class": "exclusive", "driver": "", "rescaled": False},
    marks.MANAGED: {"labels": ["a"], "taints": [], "found": {"labels": {"a": "b"}, "taints": [marks.UNPROVEN]}},
    marks.EXTENDERS: {"entries": {"a": "b"}},
    marks.CARDS: {"counts": {"NVIDIA": 1}},
    marks.FEATURES: {"labels": ["nvidia.com/gpu.count"]},
    marks.HEALTH: {"findings": ["host Xid79"], "repairs": [{"time": "2026-01-01", "remedy": "reset", "cards": [""]}]},
}
ODD = [None, True, 0, -1, 2, 1.5, "", "x", [], [None], [[]], {}, {"a": None}, [{}]]
JOBS = {
    "": {"gpu_driver_version": "580.178.04", "gpu_allow_drain": True},
    "switch_class": {"gpu_new_class": "time_slicing"},
    "upgrade_driver": {"gpu_driver_version": "580.178.04"},
    "maintenance": {"gpu_maintenance": "back"},
    "health": {"gpu_health_action": "repair"},
    "reset": {"gpu_confirm": "gpu1"},
}


def mutated(value, chance):
    if isinstance(value, dict) and value and chance.random() < 0.85:
        key = chance.choice(list(value))
        rest = {name: each for name, each in value.items() if name != key}
        return rest if chance.random() < 0.2 else {**rest, key: mutated(value[key], chance)}
    if isinstance(value, list) and value and chance.random() < 0.5:
        return [mutated(value[0], chance)]
    return chance.choice(ODD)


def damaged(content, chance):
    whole = json.dumps({"format": 1, **content})
    cut = chance.randrange(len(whole))
    spoilt = [whole[:cut], whole[:cut] + chance.choice('"{}[],\0x') + whole[cut + 1 :]]
    return chance.choice([*spoilt, *[json.dumps(mutated(json.loads(whole), chance))] * 4])


def plans(job, files=None, annotations=None, names=("gpu1", "gpu2"), **spec):
    """The first host and its Node have these records."""
    own = {"own_files": {**WORKING_TOOLKIT["own_files"], **(files or {})}}
    hosts = [serving(name, JOBS[job], **(own if name == "gpu1" else {})) for name in names]
    first = node(metadata__annotations={**node()["metadata"]["annotations"], **(annotations or {})}, spec=spec)
    where = cluster(first, node("gpu2"))
    result = fleet.plan(hosts, list(LAYERS), where, job_name=job)
    for host in hosts if not job else ():
        record.build(host.name, host, result["hosts"][host.name], Cluster(where.snapshot, []), None)
    return result


@pytest.mark.parametrize("name", [*ON_HOSTS, *ON_NODES])
def test_any_damage_is_named_with_its_host_and_spares_the_others(name):
    assert (ON_HOSTS.keys(), len(ON_NODES)) == (store.SHAPES.keys(), 6)
    chance, refused = random.Random(name), 0
    for __ in range(150):
        found, job = {name: damaged({**ON_HOSTS, **ON_NODES}[name], chance)}, chance.choice(list(JOBS))
        result = plans(job, *((found, None) if name in ON_HOSTS else (None, found)))
        about = [text for text in result["hosts"]["gpu1"]["refusals"] if "damaged" in text or "later release" in text]
        assert all(name in text and "gpu1" in text and "\n" in text for text in about), found
        assert name not in str([result["refusals"], result["hosts"]["gpu2"]["refusals"]]), found
        refused += bool(about)
    assert refused or ON_HOSTS.get(name) == {}  # only its presence counts


@pytest.mark.parametrize("name", [*ON_HOSTS, *ON_NODES])
def test_what_was_stored_is_read_whole(name):
    stored = {"format": 1, **{**ON_HOSTS, **ON_NODES}[name]}
    if name in ON_HOSTS:
        assert serving(own_files={name: json.dumps(stored)}).record(name) == stored
    else:
        assert marks.damage(node(metadata__annotations={name: json.dumps(stored)})) == []


@pytest.mark.parametrize("text", ["[" * 100_000, json.dumps({"format": 1, "a": "a" * 300_000}), '{"format": true}', ""])
def test_what_is_too_deep_too_large_or_has_no_format_is_damaged(text):
    with pytest.raises(records.RecordError, match="is damaged"):
        records.read(text, {})


def test_a_node_with_a_damaged_annotation_counts_as_out_of_service_only_if_it_is_closed():
    assert plans("", annotations={marks.OUT: "{"}, names=["gpu2"])["refusals"] == []
    closed = plans("", annotations={marks.OUT: "{"}, names=["gpu2"], unschedulable=True)
    assert_refused(closed, "no room beside gpu1 (its annotation gpufleet/out can't be read)")


def test_a_host_with_a_truncated_record_of_its_cluster_can_still_be_read(tmp_path):
    host = FakeRoot(tmp_path)
    host.write(store.CLUSTER_RECORD, '{"format": 1, "ca_s')
    assert store.cluster_record(host.machine) is None
    result = plans("", {store.CLUSTER_RECORD: '{"format": 1, "ca_s'})["hosts"]["gpu1"]
    assert_refused(result, "cluster.json on gpu1 is damaged: it is not valid JSON")
