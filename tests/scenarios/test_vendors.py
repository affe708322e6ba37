"""AMD's and Intel's cards, which need none of NVIDIA's layers. intel1 has a T4 too."""

import pytest

from tests.scenarios.harness.cluster import example, example_runs, held, kubectl, offers, ours, reaches
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "amd1", "intel1")
INVENTORY = ("cp1", "amd1 gpu_class=amd", "intel1 gpu_class=intel")
AMD, INTEL = "amd.com/gpu", "gpu.intel.com/i915"
LINK = "/sys/bus/pci/devices/0000:8b:00.0/driver"


def test_both_serve_with_nothing_of_nvidias(fleet):
    fleet.refuses(["amd1"], gpu_class="intel").says("no Intel card")
    fleet.succeeds(gpu_metrics=True).says("saw /dev/dri/renderD")
    assert (offers("amd1"), offers("intel1")) == ({AMD: 2}, {INTEL: 1})
    for name in ("amd", "intel"):
        example_runs(name, f"{name}1", "renderD")
        assert shell(f"{name}1", "dpkg -l | grep -i -e nvidia -e dkms; grep -ri nvidia /etc/containerd || :") == ""
        fleet.changes_nothing(HOSTS, playbook=name)
    fleet.changes_nothing(HOSTS, playbook="upgrade_driver", gpu_driver_version="580.178.04").says("left alone")


def test_status_shows_the_pods_and_a_card_without_its_driver(fleet):
    name = example("amd", sleep=True)
    reaches(name, "Running")
    nodes = fleet.status()[1]
    assert [(nodes[each]["state"], held(nodes[each])) for each in ("amd1", "intel1")] == [
        ("ok", [("all", AMD, 1, 2)]),
        ("ok", [("all", INTEL, 0, 1)]),
    ]
    kubectl("delete", "pod", name)
    shell("amd1", f"mv {LINK} {LINK}.gone")
    assert fleet.status()[1]["amd1"]["fault"]["layer"] == "module"
    fleet.refuses(["amd1"]).says("0000:8b:00.0 is not bound to amdgpu")
    shell("amd1", f"mv {LINK}.gone {LINK}")


def test_a_host_with_both_makers_cards_changes_sides(fleet):
    fleet.succeeds("--limit", "intel1", gpu_class="exclusive", gpu_allow_drain=True).says(COMPUTED)
    assert offers("intel1") == {"nvidia.com/gpu": 1}
    fleet.succeeds("--limit", "intel1", playbook="switch_class", gpu_new_class="intel").says("saw /dev/dri/renderD")
    assert offers("intel1") == {INTEL: 1}


def test_they_go_with_nothing_left(fleet):
    names = "amd1,intel1"
    fleet.succeeds("--limit", names, playbook="reset", gpu_confirm=names, gpu_remove_classes="amd,intel,exclusive")
    assert (ours(), kubectl("get", "nodes", "-o", "name")) == ([], "node/cp1\n")
