"""The status of nodes: their faults, what pods hold, and how that is shown."""

from html.parser import HTMLParser

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status import allocations, record, render
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status.cluster import Cluster

from tests.unit.cluster.fake_api import workload
from tests.unit.clusters import GPU, cluster, node, plan, plugin_pod
from tests.unit.hosts import card, changed, cuda_init, gpu, logged, serving
from tests.unit.sharing import UNLABELLED

MEMORY = "aliyun.com/gpu-mem"
PLUGIN = changed(plugin_pod(), {"spec__containers": []})
HUNG = {"gpus": [], "error": "nvidia-smi gave no answer in 20 s"}


def pod(name, limits, **annotations):
    container = {"image": "a", "resources": {"limits": limits}}
    return changed(workload(name), {"spec__containers": [container], "metadata__annotations": annotations})


def component(name, ready):
    metadata = {"name": name, "namespace": "kube-system", "labels": {"component": name}}
    return {**pod(name, {}), "metadata": metadata, "status": {"conditions": [{"type": "Ready", "status": str(ready)}]}}


def entry(item=None, pods=(PLUGIN,), **facts):
    host, where = serving(**facts), cluster(item or node())
    return record.build("gpu1", host, plan(host, where), Cluster(where.snapshot, pods), None)


def test_a_healthy_node():
    result = entry()
    assert (result["state"], result["fault"], result["drift"], result["runtime"]) == (
        "ok",
        None,
        [],
        "containerd 1.7.24",
    )


@pytest.mark.parametrize(
    ("layer", "arguments", "evidence"),
    [
        ("pci", {"cards": [{**card(), "lost": True}], "driver__smi": HUNG}, "fallen off the bus"),
        ("pci", {"driver__smi__gpus": [gpu()] * 2}, "the driver knew 2"),
        ("module", {"driver__loaded": "", "driver__on_disk": "", "driver__smi": HUNG}, "has no nvidia module"),
        ("module", {"cards": [card(driver="nouveau")]}, "bound to nouveau"),
        ("nvml", {"driver__smi": HUNG}, "no answer in 20 s"),
        ("nvml", {"driver__smi": HUNG, "driver__library": "550.999"}, "the library is 550.999"),
        ("fabric", {"nvswitches": 6, "driver__cuda": None}, "Fabric Manager is not running"),
        ("fabric", {"nvswitches": 6, "driver__cuda": cuda_init(802)}, "802"),
        ("runtime", {"runtime__containerd__loaded": None, "item": node(ready=False)}, "does not answer"),
        ("runtime", {"runtime__containerd__loaded__default": "runc"}, "is runc, not nvidia"),
        ("kubelet", {"kubelet__active": False}, "not running"),
        ("kubelet", {"item": node(ready=False)}, "no network"),
        ("plugin", {"pods": []}, "no device plugin"),
        ("plugin", {"item": node(gpus=0)}, "is 0, not 1"),
        (
            "scheduler",
            {"pods": [PLUGIN, component("kube-apiserver", True), component("kube-scheduler", False)]},
            "ready",
        ),
    ],
)
def test_the_first_broken_layer_is_named(layer, arguments, evidence):
    result = entry(**arguments)
    assert (result["state"], result["fault"]["layer"]) == ("broken", layer)
    assert evidence in result["fault"]["evidence"]


def test_a_mismatch_is_a_pending_reboot_and_shows_all_three_versions():
    result = entry(driver__library="550.999", driver__on_disk="550.999", driver__smi=HUNG)
    assert "550.999 is installed" in result["reboot_pending"]
    assert render.summary(result)["driver"] == "loaded 550.163.01, on disk 550.999, library 550.999"


def test_a_node_of_a_cluster_that_we_did_not_build_is_judged_by_its_capacity():
    where = cluster(node(**UNLABELLED, gpus=7, status__capacity={GPU: "8"}))
    result = record.build("gpu1", None, None, Cluster(where.snapshot, []), None)
    assert (result["fault"]["layer"], result["fault"]["evidence"]) == ("plugin", "nvidia.com/gpu is 7, not 8")


@pytest.mark.parametrize(
    ("offered", "pods", "expected"),
    [
        (
            {MEMORY: "7", "aliyun.com/gpu-count": "1"},
            [pod(name, {MEMORY: "1"}, ALIYUN_COM_GPU_MEM_IDX="0") for name in "ab"],
            {0: "2/7 (28%)"},
        ),
        (
            {MEMORY: "14", "aliyun.com/gpu-count": "2"},
            [
                pod("a", {MEMORY: "4"}, **{"scheduler.framework.gpushare.allocation": '{"0": {"0": 1, "1": 3}}'}),
                pod(
                    "b",
                    {MEMORY: "2"},
                    **{"scheduler.framework.gpushare.allocation": "[1", "ALIYUN_COM_GPU_MEM_IDX": "x"},
                ),
            ],
            {0: "1/7 (14%)", 1: "3/7 (42%)", "pending": "2"},
        ),
        (
            {"volcano.sh/gpu-memory": "16k", "volcano.sh/gpu-number": "2"},
            [pod("a", {"volcano.sh/gpu-memory": "2k"}, **{"volcano.sh/gpu-index": "1"})],
            {0: "0/8000 (0%)", 1: "2000/8000 (25%)"},
        ),
        (
            {"tencent.com/vcuda-core": "100", "tencent.com/vcuda-memory": "31"},
            [pod("a", {"tencent.com/vcuda-memory": "4"}, **{"tencent.com/predicate-gpu-idx-0": "0"})],
            {0: "4/31 (12%)"},
        ),
        ({GPU: "8", MEMORY: "0"}, [pod("a", {GPU: "2"})], {"all": "2/8 (25%)"}),
    ],
)
def test_allocations(offered, pods, expected):
    entries = allocations.of(node(status__allocatable=offered), pods, {}.get)
    assert {each["card"]: render.amount(each) for each in entries} == expected


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, __ in attrs)

    def handle_data(self, data):
        self.text += data


def test_names_with_markup_or_escapes_stay_text():
    name = '"><script src=x onload=a>{{ 7 * 7 }}\x1b[2J'
    result = entry(pods=[PLUGIN, pod(name, {GPU: "1"})], health__events=[logged(13, name)])
    result |= {"name": name, "drift": [name]}
    stuck = [{"name": name, "class": "gpushare", "fields": ["spec.os"]}]
    status = {
        "time": "now",
        "cluster": {"version": "1", "unread": name, "drift": [], "warnings": [], "stuck_pods": stuck},
        "usage": [{"model": name, "free": 1, "used": 0, "unavailable": 0}],
        "nodes": [result],
    }
    status["cluster"]["pending_pods"] = [{"name": name, "reason": name}]
    page = Page(render.html(status))
    assert page.text.count(name) == 10
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href", "onload"}
    assert "\x1b" not in render.text(status)


@pytest.mark.parametrize(
    ("offered", "facts", "layer"),
    [
        ({}, {"driver__loaded": ""}, "module"),
        ({GPU: "0"}, {}, "plugin"),
        ({GPU: "0", "nvidia.com/mig-1g.10gb": "7"}, {}, None),
    ],
)
def test_a_node_with_no_class_is_judged_too(offered, facts, layer):
    item = node(**UNLABELLED, status__allocatable=offered, status__capacity=offered)
    greedy = pod("greedy", {MEMORY: "2Gi"})
    result = entry(item, [greedy], variables={"gpu_class": ""}, **facts)
    assert (result["fault"] or {}).get("layer") == layer
