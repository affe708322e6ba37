"""Shared objects, their Lease, and bootstrap tokens."""

import re
import threading
from datetime import datetime, timedelta, timezone

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import objects, tokens
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import flannel
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tests.unit.hosts import settings_of

LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/gpufleet"
HELD = {"metadata": {"name": "gpufleet"}, "spec": {"holderIdentity": "other", "leaseDurationSeconds": 60}}
FLANNEL = flannel.objects(settings_of(), "10.244.0.0/16")


def test_objects_are_written_under_the_lease_and_only_once(api):
    assert len(objects.apply(api, FLANNEL)) == len(FLANNEL)
    assert (api.writes[0], api.writes[-1]) == (("POST", LEASE.removesuffix("/gpufleet")), ("DELETE", LEASE))
    assert {"/api/v1/namespaces/kube-flannel", "/apis/rbac.authorization.k8s.io/v1/clusterroles/flannel"} < set(
        api.objects
    )
    api.writes.clear()
    assert objects.apply(api, FLANNEL) == api.writes == []


def test_lease_of_a_dead_run_is_taken_after_its_duration(api):
    api.store(LEASE, HELD)
    assert objects.apply(api, FLANNEL)
    assert api.now > 60
    assert LEASE not in api.objects


def test_lease_of_a_live_run_is_respected(api):
    api.meanwhile = lambda: api.store(LEASE, HELD)
    api.meanwhile()
    with pytest.raises(FleetError, match=r"another run holds.*\nRun again later"):
        objects.apply(api, FLANNEL)
    assert api.writes == []


def test_lease_is_released_on_failure(api):
    api.failures["PATCH", "/flannel"] = iter([403])
    with pytest.raises(FleetError, match="refused"):
        objects.apply(api, FLANNEL)
    assert LEASE not in api.objects


def test_lease_that_was_taken_over_is_left_and_fails_no_finished_work(api):
    with objects.lease(api):
        api.store(LEASE, HELD)
    assert api.objects[LEASE]["spec"] == HELD["spec"]


def test_lease_is_renewed_through_long_work(api, monkeypatch):
    monkeypatch.setattr(objects, "_RENEW_SECONDS", 0.01)
    with objects.lease(api):
        threading.Event().wait(0.3)
    assert api.writes.count(("PUT", LEASE)) >= 2
    assert LEASE not in api.objects


def test_token_is_valid_expires_and_is_deleted(api):
    with tokens.short_lived(api, "gpu1", 600) as token:
        assert api.names("secrets") == [f"bootstrap-token-{token[:6]}"]
    data = api.created[0]["stringData"]
    assert re.fullmatch(r"[a-z0-9]{6}\.[a-z0-9]{16}", token)
    assert f"{data['token-id']}.{data['token-secret']}" == token
    left = datetime.strptime(data["expiration"], "%Y-%m-%dT%H:%M:%S%z") - datetime.now(timezone.utc)
    assert timedelta(minutes=10) < left < timedelta(minutes=20)
    assert api.names("secrets") == []
    assert token[7:] not in str(api.writes)


def test_token_is_deleted_when_the_join_fails(api):
    with pytest.raises(FleetError, match="join failed"), tokens.short_lived(api, "gpu1", 600):
        raise FleetError("join failed")
    assert api.names("secrets") == []


def test_tokens_that_a_killed_run_left_go_with_that_nodes_next_join(api):
    killed = [tokens.short_lived(api, node, 600) for node in ("gpu1", "gpu2")]
    __, other = (each.__enter__() for each in killed)
    with tokens.short_lived(api, "gpu1", 600):
        pass
    assert api.names("secrets") == [f"bootstrap-token-{other[:6]}"]


def test_a_cluster_without_server_side_apply_gets_plain_writes(api):
    api.failures["PATCH", "/configmaps/a"] = iter([415, 415, None])
    for text in ("1", "2"):
        wanted = {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "a", "namespace": "b"},
            "data": {"k": text},
        }
        assert objects.apply(api, [wanted]) == ["ConfigMap/a"]
        assert api.get(objects.path_of(wanted))["data"] == {"k": text}


def test_editing_a_config_map_keeps_its_other_entries(api):
    path = "/api/v1/namespaces/b/configmaps/a"
    api.store(path, {"data": {"k": "old", "other": "theirs"}})
    assert [objects.edit_config_map(api, path, "k", str.upper) for __ in range(2)] == [True, False]
    assert api.get(path)["data"] == {"k": "OLD", "other": "theirs"}
