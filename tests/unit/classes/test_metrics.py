"""dcgm-exporter, beside each class's plugin."""

from dataclasses import replace

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes import alerts
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import claims
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import manifests, marks

from tests.unit.action.task import Task
from tests.unit.cluster.fake_api import NODE, merge_patch
from tests.unit.clusters import assert_refused, plan, texts
from tests.unit.hosts import bare, changed, docker
from tests.unit.run.test_jobs import run
from tests.unit.sharing import converged, fresh, sharing

ON = {"gpu_metrics": "true"}
V1 = {"system__cgroup_version": 1}


def exporter(node_class, **facts):
    result = plan(sharing(node_class, {**ON, "gpu_allow_drain": True}, **facts), fresh())
    return result["device_plugin"]["objects"][-1]["spec"]["template"]["spec"]


@pytest.mark.parametrize(
    ("node_class", "name"),
    [("mps", "nvidia.com/gpu.shared"), ("hami", "nvidia.com/vgpu"), ("gpushare", "aliyun.com/gpu-mem")],
)
def test_it_is_told_the_resource_and_goes_with_the_class_label(node_class, name):
    pod = exporter(node_class)
    assert {"name": "NVIDIA_RESOURCE_NAMES", "value": name} in pod["containers"][0]["env"]
    assert pod["nodeSelector"] == {"gpufleet/class": node_class, "gpufleet/metrics": "true"}


def test_it_names_the_runtime_where_that_is_not_the_default():
    assert exporter("gpu_manager", **V1)["runtimeClassName"] == "nvidia"
    host = bare("new", {**ON, "gpu_class": "gpu_manager"}, **V1, **docker())
    assert_refused(plan(host, fresh(version="1.18.8")), "gpu_metrics=false")


def test_unset_it_stays_as_it_is():
    where = converged(sharing("mps", ON))
    assert plan(sharing("mps"), where)["steps"] == []
    assert "remove gpufleet/metrics" in texts(plan(sharing("mps", {"gpu_metrics": False}), where))
    assert "metrics" not in str(plan(sharing("mps"), fresh())["device_plugin"])


def test_neither_adding_nor_replacing_it_drains():
    added = plan(sharing("mps", ON), converged(sharing("mps")))
    replaced = plan(sharing("mps", {"gpu_metrics_image": "own/dcgm:2"}), converged(sharing("mps", ON)))
    assert "replace the pod of gpufleet-mps-metrics" in texts(replaced)
    assert [(each["refusals"], each["service"]["drain"]) for each in (added, replaced)] == [([], False)] * 2


def monitored(*prometheuses):
    served = {"resources": [{"kind": kind} for kind in alerts.KINDS]}
    listed = {"items": [{"spec": spec} for spec in prometheuses]}
    return fresh(objects={f"/apis/{alerts.API}": served, f"/apis/{alerts.API}/prometheuses": listed})


def by_kind(where):
    return {each["kind"]: each for each in plan(sharing("exclusive", ON), where)["device_plugin"]["objects"]}


def test_prometheus_finds_it_with_or_without_the_operator():
    plain = by_kind(fresh())
    assert plain["Service"]["metadata"]["annotations"] == {"prometheus.io/scrape": "true", "prometheus.io/port": "9400"}
    assert not plain.keys() & alerts.KINDS.keys()
    by_rule = {"matchExpressions": [{"key": "role", "operator": "In", "values": ["alerts"]}]}
    found = by_kind(
        monitored({"serviceMonitorSelector": {"matchLabels": {"release": "kps"}}, "ruleSelector": by_rule}, {})
    )
    assert found["ServiceMonitor"]["spec"]["selector"]["matchLabels"] == found["Service"]["metadata"]["labels"]
    assert found["ServiceMonitor"]["metadata"]["labels"]["release"] == "kps"
    assert found["PrometheusRule"]["metadata"]["labels"]["role"] == "alerts"


def test_an_exporter_is_unused_only_once_no_node_of_the_cluster_has_it_even_parked():
    where, off = converged(sharing("exclusive", ON)), sharing("exclusive", {"gpu_metrics": False})
    assert run("", [sharing("exclusive")], where)["unused_companions"] == []
    assert run("", [off], where)["unused_companions"] == ["gpufleet-exclusive-metrics"]
    other = changed(where.snapshot.nodes["gpu1"], {"metadata__name": "gpu2"})
    parked = merge_patch(merge_patch(other, marks.out_patch(other, {})), marks.park_patch(other))
    beside = replace(where, snapshot=replace(where.snapshot, nodes={**where.snapshot.nodes, "gpu2": parked}))
    assert run("", [off], beside)["unused_companions"] == []


def test_it_is_removed_with_all_that_is_its_own_unless_a_node_or_another_run_has_come(api, monkeypatch):
    def removed():
        return Task(bare(), api=api).succeeds("remove_companions", names=["gpufleet-exclusive-metrics"])["changed"]

    before, unlabelled = set(api.objects), api.objects[NODE]
    for each in by_kind(monitored()).values():
        api.store(manifests.path_of(each), each)
    api.store(NODE, converged(sharing("exclusive", ON)).snapshot.nodes["gpu1"])
    assert not removed()
    api.store(NODE, unlabelled)
    with monkeypatch.context() as patched:
        patched.setattr(claims, "other_runs", lambda api, run: ["another"])
        assert not removed()
    assert removed()
    assert [path for path in api.objects if "metrics" in path] == [] and before <= set(api.objects)
