"""dcgm-exporter, beside each class's plugin."""

import pytest

from tests.unit.clusters import assert_refused, plan, texts
from tests.unit.hosts import bare, docker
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
