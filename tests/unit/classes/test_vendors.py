"""The classes whose cards are not NVIDIA's."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils import classes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.verify import confirm
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status import diagnosis
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet

from tests.unit.clusters import assert_refused, daemon_set, plan
from tests.unit.hosts import bare, changed, other_card, serving
from tests.unit.sharing import converged, fresh, sharing

AMD = other_card("1002", "amdgpu")


def planned(node_class, others, where=None, **variables):
    return plan(bare(variables={"gpu_class": node_class, **variables}, other_cards=others), where)


def test_nothing_of_nvidias_is_planned_whatever_the_fleets_variables_say():
    fleet_wide = {"gpu_driver_version": "580.178.04", "gpu_cuda_toolkits": "12.4", "gpu_metrics": True}
    result = planned("amd", [AMD], gpu_toolkit_isolation=True, gpu_runtime_default=False, **fleet_wide)
    assert result["refusals"] == []
    assert "nvidia" not in str([result["steps"], result["device_plugin"], result["verify"]]).lower()
    assert [result[layer]["steps"] for layer in ("nvidia_driver", "cuda", "container_toolkit")] == [[], [], []]


@pytest.mark.parametrize(
    ("node_class", "others", "resources"),
    [
        ("amd", [AMD, AMD, *(other_card("1002", each) for each in ("radeon", "vfio-pci"))], {"amd.com/gpu": 2}),
        (
            "intel",
            [AMD, other_card("8086", "xe"), other_card("8086", "i915")],
            {"gpu.intel.com/xe": 1, "gpu.intel.com/i915": 1},
        ),
        ("intel", [other_card("8086", "xe", functions=2), *[other_card("8086", "xe")] * 2], {"gpu.intel.com/xe": 2}),
    ],
)
def test_resources(node_class, others, resources):
    assert planned(node_class, others)["verify"]["resources"] == resources


@pytest.mark.parametrize(
    ("others", "words"),
    [
        ([other_card("8086", "xe")], "no AMD card"),
        ([AMD, other_card("1002", "")], "not bound to amdgpu"),
        ([{**AMD, "lost": True}], "fallen off the bus"),
        ([{**AMD, "partition": "CPX"}], "partitioned as CPX"),
    ],
)
def test_refusals(others, words):
    assert_refused(planned("amd", others), words)


@pytest.mark.parametrize("others", [[], [AMD, other_card("1002", "")]])
def test_a_node_does_not_come_back_from_maintenance_without_its_cards(others):
    where = converged(sharing("amd", other_cards=[AMD] * 2))

    def back(**more):
        host = sharing("amd", {"gpu_maintenance": "back", **more}, other_cards=others)
        return host, fleet.plan([host], [], where, job_name="maintenance")["hosts"]["gpu1"]

    assert_refused(back()[1], "AMD card")
    host, result = back(gpu_maintenance_reboot=True, gpu_allow_reboot=True)
    assert (result["refusals"], result["verify"]["steps"], result["verify"]["measured"]) == ([], ["prove"], False)
    with pytest.raises(FleetError, match="AMD card"):
        confirm.resources(host)


def test_only_a_foreign_plugin_for_the_same_cards_is_in_the_way():
    pod = {"containers": [{"image": "rocm/k8s-device-plugin"}], "nodeSelector": {}}
    theirs = changed(daemon_set(), {"metadata__labels": {}, "metadata__name": "theirs"})
    theirs["spec"]["template"]["spec"] |= pod
    assert_refused(planned("amd", [AMD], fresh(daemon_sets=[theirs])), "kube-system/theirs", "gpu_takeover")
    assert plan(serving(), fresh(daemon_sets=[theirs]))["refusals"] == []


def test_another_makers_resource_is_not_counted_as_a_nodes_own():
    both = {"nvidia.com/gpu": 1, "gpu.intel.com/i915": 1}
    found = [list(diagnosis.gpu_resources(both, classes.ALL.get(name))) for name in ("", "exclusive", "intel")]
    assert found == [["nvidia.com/gpu"], ["nvidia.com/gpu"], ["gpu.intel.com/i915"]]
