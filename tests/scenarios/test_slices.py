"""AWX job slicing: runs at once, each with an inventory of only its own hosts, most with no control plane."""

import pytest

from tests.scenarios import watch
from tests.scenarios.harness.cluster import get, offers, out_of_service
from tests.scenarios.harness.fleet import Fleet
from tests.scenarios.harness.hosts import assert_same, fingerprint, shell

pytestmark = pytest.mark.long

HELM = "gpu_class=time_slicing gpu_device_plugin_method=helm"
SLICES = [
    ["cp1", "node01 gpu_class=gpushare"],
    ["", "node02 gpu_class=volcano", f"node03 {HELM}"],
    ["", "node04 gpu_class=volcano", f"node05 {HELM}"],
]
HOSTS = ("cp1", *(f"node0{number}" for number in range(1, 7)))


@pytest.fixture(scope="module")
def run_slices(fleet, tmp_path_factory):
    fleet.inventory("cp1").succeeds()
    kubeconfig = fleet.folder / "kubeconfig"
    kubeconfig.write_text(shell("cp1", "cat /etc/kubernetes/admin.conf"))

    def run(slices, **variables):
        fleets = [Fleet(tmp_path_factory.mktemp("slice")).inventory(*hosts) for hosts in slices]
        runs = [each.start(env={"K8S_AUTH_KUBECONFIG": str(kubeconfig)}, **variables) for each in fleets]
        return [outcome() for __, outcome in runs]

    return run


def assert_succeeded(outcomes):
    assert not [outcome.output[-4000:] for outcome in outcomes if outcome.code]
    assert get("leases", "-A", "-l", "gpufleet/run")["items"] == []


def test_a_slice_that_needs_a_scheduler_which_it_lacks_is_refused(run_slices):
    (outcome,) = run_slices([["", "node06 gpu_class=gpushare"]])
    outcome.says("Nothing was changed", "this run does not reach cp1")
    assert outcome.code


def test_slices_that_need_the_same_charts_all_get_them(run_slices):
    assert_succeeded(run_slices(SLICES))
    assert offers("node01")["aliyun.com/gpu-mem"] == 15
    assert offers("node02")["volcano.sh/gpu-memory"] == offers("node04")["volcano.sh/gpu-memory"] == 15360
    assert offers("node03") == offers("node05") == {"nvidia.com/gpu.shared": 4}
    assert len(get("secrets", "-n", "volcano-system", "-l", "owner=helm")["items"]) == 1


def test_cut_another_way_no_slice_takes_away_what_another_needs(run_slices):
    def shared():
        items = get("daemonsets,deployments,services", "-A")["items"]
        return [(each["metadata"]["uid"], each["spec"]) for each in items]

    before, objects = fingerprint(*HOSTS[:-1]), shared()
    nodes = [line for each in SLICES for line in each[1:]]
    assert_succeeded(run_slices([["cp1"], ["", *nodes[:3]], ["", *nodes[3:], "node06 gpu_class=gpushare"]]))
    assert_same(before)
    assert (shared(), offers("node06")["aliyun.com/gpu-mem"]) == (objects, 15)


def test_slices_keep_to_one_limit_on_nodes_out_of_service(run_slices):
    watch.start()
    assert_succeeded(run_slices([["", f"node03 {HELM}"], ["", f"node05 {HELM}"]], gpu_replicas=2, gpu_allow_drain=True))
    assert watch.most_out_at_once(watch.stop()) == 1
    for node in ("node03", "node05"):
        assert (out_of_service(node), offers(node)) == (None, {"nvidia.com/gpu.shared": 2})
