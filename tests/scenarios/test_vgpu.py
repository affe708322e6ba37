"""The classes that enforce memory, hami and volcano_vgpu, beside an exclusive node, and the ways in and out."""

import pytest

from tests.scenarios.harness.cluster import cards_seen, example, example_runs, get, held, kubectl, offers, ours, reaches
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1", "volc1")
INVENTORY = ("cp1", "gpu1 gpu_class=hami", "volc1 gpu_class=exclusive")
VGPU, MEMORY = "nvidia.com/vgpu", "nvidia.com/gpumem"


def switch(fleet, node, new, run="succeeds", **variables):
    return getattr(fleet, run)("--limit", node, playbook="switch_class", gpu_new_class=new, **variables)


def assert_cleared(node):
    assert not [key for key in get("node", node)["metadata"]["annotations"] if "register" in key]
    assert shell(node, "ls -d /usr/local/vgpu /tmp/vgpulock || :") == ""


def test_hami_serves_its_pods_and_leaves_the_others_alone(fleet):
    fleet.succeeds().says("install HAMi's chart 2.10.0", "on Tesla T4, held to 1024 MiB")
    assert (cards_seen("gpu1"), cards_seen("gpu1", {VGPU: 1})) == (0, 1)
    assert (offers("gpu1"), offers("volc1")) == ({VGPU: 20}, {"nvidia.com/gpu": 1})
    example_runs("hami", "gpu1")
    example_runs("exclusive", "volc1")
    fleet.changes_nothing(HOSTS, playbook="hami")


def test_status_shows_the_shares_and_a_full_node_is_proven_by_its_pods(fleet):
    reaches(example("hami", "small", sleep=True), "Running")
    reaches(example("hami", "whole", {VGPU: 1}, sleep=True), "Running")
    entry = fleet.status()[1]["gpu1"]
    assert (entry["state"], held(entry)) == ("ok", [(0, MEMORY, 1024, 15360), (1, MEMORY, 15360, 15360)])
    kubectl("taint", "node", "gpu1", "gpufleet/unproven:NoSchedule")
    fleet.succeeds("--limit", "gpu1").says("nothing was evicted")
    kubectl("delete", "pods", "small", "whole")


def test_a_limit_that_is_not_enforced_fails_the_proof(fleet):
    library = "/usr/local/vgpu/libvgpu.so"
    shell("gpu1", f"cp {library} /root/; : > {library}")
    kubectl("taint", "node", "gpu1", "gpufleet/unproven:NoSchedule")
    fleet.fails("--limit", "gpu1").says("is not held to its 1024 MiB")
    shell("gpu1", f"cp /root/libvgpu.so {library}")
    fleet.succeeds("--limit", "gpu1")


def test_a_lost_scheduler_comes_back_and_other_shares_need_a_drain(fleet):
    kubectl("delete", "deployment", "gpufleet-hami-scheduler", "-n", "kube-system")
    assert fleet.status()[1]["gpu1"]["fault"]["evidence"] == "hami-scheduler is not deployed"
    fleet.refuses(["gpu1"], gpu_hami_shares=4).says("gpu_allow_drain")
    fleet.succeeds(gpu_hami_shares=4, gpu_allow_drain=True).says(COMPUTED)
    assert offers("gpu1") == {VGPU: 8}
    fleet.changes_nothing(["gpu1"])


def test_volcano_and_its_vgpu_are_refused_together_and_there_is_a_way_across(fleet):
    switch(fleet, "volc1", "volcano")
    for node in ("gpu1", "volc1"):
        switch(fleet, node, "volcano_vgpu", "fails").says("exits if it serves both", "gpu_remove_classes")
    switch(fleet, "volc1", "hami").says(COMPUTED)
    switch(fleet, "gpu1", "volcano_vgpu", "fails").says("Run with gpu_remove_classes=volcano")
    switch(fleet, "gpu1", "volcano_vgpu", gpu_remove_classes="volcano").says(COMPUTED)
    assert offers("gpu1") == {
        f"volcano.sh/vgpu-{k}": n for k, n in {"number": 20, "memory": 30720, "cores": 200}.items()
    }
    assert "hami.io/node-nvidia-register" not in get("node", "gpu1")["metadata"]["annotations"]


def test_volcano_vgpu_serves_its_pods_in_any_unit(fleet):
    fleet.inventory("cp1", "gpu1 gpu_class=volcano_vgpu", "volc1 gpu_class=hami")
    example_runs("volcano_vgpu", "gpu1")
    assert cards_seen("gpu1") == 0
    fleet.changes_nothing(HOSTS)
    change = {"gpu_volcano_vgpu_memory_factor": 10, "gpu_allow_drain": True}
    fleet.succeeds(playbook="volcano_vgpu", **change).says("vgpu-memory means another amount", COMPUTED)
    name = example("volcano_vgpu", sleep=True)
    reaches(name, "Running")
    assert "CUDA_DEVICE_MEMORY_LIMIT_0=10240m" in kubectl("exec", name, "--", "env")
    assert sorted(row[2:] for row in held(fleet.status()[1]["gpu1"])) == [(0, 1536), (1024, 1536)]
    kubectl("delete", "pod", name)


def test_both_go_with_nothing_left(fleet):
    kubectl("annotate", "--overwrite", "node", "cp1", "hami.io/node-handshake=Requesting")  # as the real one writes
    fleet.inventory("cp1", "gpu1 gpu_class=exclusive", "volc1 gpu_class=exclusive").succeeds(gpu_allow_drain=True)
    fleet.succeeds(gpu_remove_classes="hami,volcano_vgpu")
    for node, cards in (("gpu1", 2), ("volc1", 1)):
        assert offers(node) == {"nvidia.com/gpu": cards}
        assert_cleared(node)
    assert ours() == ["daemonset.apps/gpufleet-exclusive"]
    assert "hami.io" not in str([node["metadata"]["annotations"] for node in get("nodes")["items"]])
