"""HAMi and Volcano's vGPU: their values, their refusals and their ledgers."""

import json
from dataclasses import replace

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes import volcano_config
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status import allocations
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run.host_planner import LAYERS

from tests.unit.classes.test_volcano import DEFAULT, with_volcano
from tests.unit.clusters import assert_refused, deployed, node, plan, plugin_pod
from tests.unit.sharing import UNLABELLED, fresh, sharing

PLUGIN = "gpufleet-hami-device-plugin"
CONFIG = "/api/v1/namespaces/kube-system/configmaps/volcano-vgpu-device-config"


def chart(variables=None, where=None):
    return plan(sharing("hami", variables), where or fresh())["device_plugin"]["charts"][0]


def scheduler(name="gpufleet-hami-scheduler", replicas=1):
    metadata = {"name": name, "namespace": "kube-system", "labels": {"app.kubernetes.io/component": "hami-scheduler"}}
    template = {"spec": {"containers": [{"image": "registry.k8s.io/kube-scheduler:v1.33.5"}]}}
    return {
        "/apis/apps/v1/deployments": {
            "items": [{"metadata": metadata, "spec": {"template": template, "replicas": replicas}}]
        }
    }


def with_hami(variables=None, pod_labels=True, replicas=1, others=(), **changes):
    values, labels = chart(variables)["values"], {"gpufleet/plugin": "hami"}
    pods = {"labels": labels if pod_labels else {}, "annotations": values["devicePlugin"]["podAnnotations"]}
    metadata = {"name": PLUGIN, "namespace": "kube-system", "labels": {**labels, "helm.sh/chart": "hami-2.10.0"}}
    spec = {
        "containers": [
            {"env": [{"name": "DEVICE_LIST_STRATEGY", "value": values["devicePlugin"]["deviceListStrategy"]}]}
        ]
    }
    plugin = deployed({"metadata": metadata, "spec": {"template": {"metadata": pods, "spec": spec}}})
    plugin["metadata"]["annotations"] |= values["global"]["annotations"]
    return fresh(
        *others,
        objects=scheduler(replicas=replicas),
        daemon_sets=[plugin],
        plugin_pods={"gpu1": [plugin_pod(owner=PLUGIN)]},
        **changes,
    )


def test_hamis_webhook_is_told_of_no_resource_that_another_class_has():
    config = chart({"gpu_hami_values": {"devicePlugin": {"deviceMemoryScaling": 1.5}}})["values"]["device-config"]
    assert '"nvidia.com/gpu"' not in config["content"]
    (maker,) = json.loads(config["content"]).values()
    assert (maker["resourceCountName"], maker["deviceMemoryScaling"]) == ("nvidia.com/vgpu", 1.5)


@pytest.mark.parametrize(("registry", "expected"), [(None, "mirror.example/k8s"), ("own.example/a", "own.example/a")])
def test_hamis_scheduler_has_the_clusters_version_and_registry(registry, expected):
    values = chart({"gpu_image_registry": registry}, fresh(cluster_config={"imageRepository": "mirror.example/k8s"}))
    image = values["values"]["scheduler"]["kubeScheduler"]["image"]
    assert image == {"registry": expected, "repository": "kube-scheduler", "tag": "v1.33.5"}


def test_hamis_scheduler_keeps_to_control_planes_only_where_there_are_any():
    plane = node("cp1", metadata__labels={marks.CONTROL_PLANE_LABELS[0]: ""})
    assert ["nodeSelector" in chart(None, each)["values"]["scheduler"] for each in (fresh(plane), fresh())] == [1, 0]


@pytest.mark.parametrize(
    ("where", "steps"),
    [
        (lambda: with_hami({"gpu_hami_shares": 4}), []),
        (lambda: with_hami(version="1.34.1"), ["deploy"]),
        (lambda: with_hami(replicas=0), ["deploy"]),
        (lambda: with_hami({"gpu_hami_values": {"scheduler": {"replicas": 2}}}), ["deploy"]),
        (lambda: with_hami({"gpu_hami_values": {1: 2, "a": 1}}), ["deploy", "replace"]),
        (lambda: with_hami(pod_labels=False), ["deploy", "replace"]),
    ],
)
def test_hamis_release_changes_only_when_it_must(where, steps):
    assert plan(sharing("hami", {"gpu_allow_drain": True}), where())["device_plugin"]["steps"] == steps


def test_a_node_that_lacks_the_classs_values_does_not_reset_the_release():
    own = {"gpu_hami_values": {"global": {"imagePullSecrets": ["mine"]}}}
    where = with_hami(own, others=[node("old", metadata__labels={marks.CLASS_LABEL: "hami"})])
    assert_refused(fleet.plan([sharing("hami")], list(LAYERS), where), "gpu_hami_values", "old is not in this run")
    assert fleet.plan([sharing("hami", own)], list(LAYERS), where)["refusals"] == []


@pytest.mark.parametrize(
    ("node_class", "variables", "where", "words"),
    [
        ("hami", {"gpu_hami_values": {"resourceName": "nvidia.com/gpu"}}, fresh, "sets resourceName"),
        ("hami", {"gpu_hami_shares": 0}, fresh, "between 1 and 100"),
        ("hami", {"gpu_hami_version": "2.7.1"}, fresh, "before 2.10.0"),
        ("hami", {}, lambda: fresh(version="1.22.1"), "needs Kubernetes 1.23"),
        ("hami", {}, lambda: fresh(objects=scheduler("theirs")), "another HAMi, kube-system/theirs"),
        ("volcano_vgpu", {}, lambda: with_volcano("v1.8.2"), "Volcano 1.9 or later"),
        ("volcano_vgpu", {"gpu_volcano_vgpu_memory_factor": 20000}, fresh, "a card has 15360 MiB"),
    ],
)
def test_refusals(node_class, variables, where, words):
    assert_refused(plan(sharing(node_class, variables), where()), words)


@pytest.mark.parametrize(("memory", "least"), [([81920], 2), ([81920] * 8, 11), ([46068, 23034], 2)])
def test_a_factor_that_overflows_kubelets_message_is_refused_with_the_least_that_fits(memory, least):
    def planned(factor):
        return plan(sharing("volcano_vgpu", {"gpu_volcano_vgpu_memory_factor": factor}, memory), fresh())

    assert_refused(planned(least - 1), f"gpu_volcano_vgpu_memory_factor to {least} or more")
    assert planned(least)["verify"]["resources"]["volcano.sh/vgpu-memory"] == sum(size // least for size in memory)


def test_a_device_config_that_is_not_ours_is_left_alone():
    for objects, written in (({}, True), ({CONFIG: {"metadata": {}}}, False)):
        wanted = plan(sharing("volcano_vgpu"), fresh(objects=objects))["device_plugin"]["objects"]
        assert ("ConfigMap" in [each["kind"] for each in wanted]) == written


def test_the_two_volcano_classes_are_refused_together_even_before_there_is_a_volcano():
    hosts = [sharing("volcano"), sharing("volcano_vgpu", name="gpu2")]
    assert_refused(fleet.plan(hosts, list(LAYERS), fresh(node("gpu2", **UNLABELLED))), "volcano (gpu1)", "vgpu (gpu2)")


def test_the_old_mode_is_turned_off_only_with_its_class_and_when_no_node_offers_it():
    where = with_volcano(text=volcano_config.merge(DEFAULT, "", "1.15.1", "share").text)
    assert_refused(plan(sharing("volcano_vgpu"), where), "Run with gpu_remove_classes=volcano")
    where = replace(where, removed_classes=["volcano"])
    assert "GPUSharingEnable = false" in str(plan(sharing("volcano_vgpu"), where)["diff"])
    where.snapshot.nodes["old"] = node("old", status__allocatable={"volcano.sh/gpu-memory": "8"}, **UNLABELLED)
    assert_refused(plan(sharing("volcano_vgpu"), where), "Switch old to")


def pod(note, text, first=()):
    spec = {"containers": [{}, {}], "initContainers": list(first)}
    return {"metadata": {"name": "job", "namespace": "a", "annotations": {note: text}}, "spec": spec}


@pytest.mark.parametrize(
    ("text", "first", "expected"),
    [
        ("GPU-b,NVIDIA,100,0:GPU-a,NVIDIA,100,0:;GPU-b,NVIDIA,5,25:;", [], [100, 105]),
        ("GPU-a,NVIDIA,900,0:;GPU-b,NVIDIA,7,0:;GPU-a,NVIDIA,1,0:;;", [{}, {"restartPolicy": "Always"}], [1, 7]),
        ("GPU-gone,NVIDIA,3,0:;;", [], [0, 0, 3]),
        ("GPU-a,NVIDIA,many;,,,", [], [0, 0]),
    ],
)
def test_hamis_ledger(text, first, expected):
    cards = json.dumps([{"id": "GPU-b", "index": 1, "devmem": 2000}, {"id": "GPU-a", "devmem": 1000}])
    serving = node(
        metadata__annotations={"hami.io/node-nvidia-register": cards}, status__allocatable={"nvidia.com/vgpu": "20"}
    )
    entries = allocations.of(serving, [pod("hami.io/vgpu-devices-allocated", text, first)], {}.get)
    assert ([each["allocated"] for each in entries], [each["total"] for each in entries[:2]]) == (
        expected,
        [1000, 2000],
    )


def test_volcanos_ledger_numbers_the_cards_by_uuid():
    cards = "GPU-b,10,2000,NVIDIA-Tesla T4,true,hami-core:GPU-a,10,1000,NVIDIA-Tesla T4,true,hami-core:"
    serving = node(
        metadata__annotations={"volcano.sh/node-vgpu-register": cards},
        status__allocatable={"volcano.sh/vgpu-number": "20"},
    )
    entries = allocations.of(
        serving, [pod("volcano.sh/vgpu-ids-new", "GPU-b,NVIDIA,64,0:;GPU-b,NVIDIA,1,0:", [{}])], {}.get
    )
    assert [(each["allocated"], each["total"]) for each in entries] == [(0, 1000), (65, 2000)]
