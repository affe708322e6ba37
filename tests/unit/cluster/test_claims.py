"""Two runs at once."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import claims, patching, turns
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import leases, marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tests.unit.cluster.fake_api import NODE
from tests.unit.clusters import node

WORK = {"reason": "work"}


def keep_alive(api, run, until=10**6, then=lambda: None):
    def meanwhile():
        api.store(leases.of_run(run), api.objects[leases.of_run(run)])
        if api.now > until:
            then()

    api.meanwhile = meanwhile


def out(api):
    return [name for name in api.names("nodes") if marks.out_of_service(api.objects[f"/api/v1/nodes/{name}"])]


@pytest.fixture
def busy(api):
    """The run a has gpu1 out of service, and b has claimed gpu2 and gpu3."""
    for name in ("gpu2", "gpu3"):
        api.store(f"/api/v1/nodes/{name}", node(name))
    claims.claim(api, "a", "laptop", ["gpu1"])
    claims.claim(api, "b", "awx", ["gpu2", "gpu3"])
    turns.take(api, "a", {"gpu1": WORK}, 1, 60)
    return api


def test_a_node_that_a_live_run_has_is_refused(busy):
    keep_alive(busy, "a")
    with pytest.raises(FleetError, match=r"another run, laptop, is at work on gpu1\."):
        claims.claim(busy, "c", "other", ["gpu1", "gpu9"])
    assert busy.names("leases") == ["gpufleet-run-a", "gpufleet-run-b"]


def test_a_dead_runs_claim_expires_and_that_run_can_not_go_on(busy):
    claims.claim(busy, "c", "other", ["gpu1"])
    assert busy.now >= claims.SECONDS
    with pytest.raises(FleetError, match="another has taken its nodes"):
        turns.take(busy, "a", {"gpu1": WORK}, 1, 60)


def test_a_run_may_claim_again(busy):
    claims.claim(busy, "a", "laptop", ["gpu1", "gpu4"])
    assert "gpu4" in str(busy.objects[leases.of_run("a")])


def test_a_batch_waits_whole_for_a_live_run(busy):
    keep_alive(busy, "a", until=100, then=lambda: patching.patch_node(busy, "gpu1", marks.in_patch))
    turns.take(busy, "b", {"gpu2": WORK, "gpu3": WORK}, 2, 600)
    assert (out(busy), busy.now > 100) == (["gpu2", "gpu3"], True)


@pytest.mark.parametrize("alive", [True, False])
def test_without_room_no_further_node_goes_out(busy, alive):
    if alive:
        keep_alive(busy, "a")
    with pytest.raises(FleetError, match=r"gpu_max_unavailable is 1.*gpu1 \(work\)"):
        turns.take(busy, "b", {"gpu2": WORK}, 1, 600)
    assert (out(busy), busy.now > 600) == (["gpu1"], alive)


def test_a_node_that_serves_nothing_needs_no_room(busy):
    busy.store("/api/v1/nodes/gpu2", node("gpu2", spec__unschedulable=True))
    turns.take(busy, "b", {"gpu1": {}, "gpu2": WORK}, 1, 0)
    assert marks.out_of_service(busy.objects[NODE])["reason"] == "work"


def test_a_plan_that_another_run_has_overtaken_is_not_applied(busy):
    claims.require_unchanged(busy, {"gpu2": marks.fingerprint(node()), "new": marks.fingerprint(None)})
    with pytest.raises(FleetError, match="another run has changed gpu1"):
        claims.require_unchanged(busy, {"gpu1": marks.fingerprint(node())})
