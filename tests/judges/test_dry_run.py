"""What a real API server says to the pods of each class, under Pod Security and under a quota."""

import time
from dataclasses import replace

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import dry_run, objects, reading
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import manifests
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.preflight import planned_pods

from lab import layout
from tests.judges import api_server
from tests.judges.test_kube_scheduler import program
from tests.unit.clusters import plan
from tests.unit.sharing import fresh, sharing

NAMESPACE = "/api/v1/namespaces/kube-system"
CLASSES = ("exclusive", "mps", "time_slicing", "gpushare")
PATCH = "application/merge-patch+json"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    server = program(layout.KUBERNETES, "kube-apiserver")
    with api_server.running(tmp_path_factory.mktemp("api"), server, [], ["admin"]) as connect, connect("admin") as api:
        objects.apply(api, [manifests.resource("v1", "ServiceAccount", "default", "kube-system")])
        yield api


def refusals(client, node_class):
    host, where = sharing(node_class, {"gpu_metrics": True}), fresh()
    owners = planned_pods.owners(host, plan(host, where), where.snapshot)
    return list(dry_run.refusals(replace(reading.snapshot(client), version=layout.KUBERNETES), owners))


def until_refused(client, words):
    """Admission reads its objects from a cache."""
    deadline = time.monotonic() + 20
    while not any(words in text for text in (refusals(client, "exclusive"))):
        assert time.monotonic() < deadline
        time.sleep(0.2)


def set_quota(client, **hard):
    quota = manifests.resource("v1", "ResourceQuota", "all", "kube-system", spec={"hard": hard})
    objects.restore(client, [quota])
    status = {"hard": hard, "used": dict.fromkeys(hard, "0")}  # as its controller would
    client.call(
        "PATCH",
        f"{NAMESPACE}/resourcequotas/all/status",
        [{"op": "replace", "path": "/status", "value": status}],
        "application/json-patch+json",
    )


@pytest.mark.parametrize("node_class", CLASSES)
def test_pods_are_admitted_before_what_they_name_exists_and_none_is_stored(client, node_class):
    assert (refusals(client, node_class), list(client.items(f"{NAMESPACE}/pods"))) == ([], [])


def test_a_quota_on_requests_admits_them_and_one_on_limits_is_named(client):
    set_quota(client, **{"limits.memory": "1Gi"})
    until_refused(client, "must specify limits.memory")
    set_quota(client, cpu="1", memory="1Gi")
    time.sleep(1)
    assert [text for name in CLASSES for text in refusals(client, name)] == []


def test_pod_security_is_named_and_the_credential_is_not_blamed(client):
    client.call("PATCH", NAMESPACE, {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}}, PATCH)
    until_refused(client, "violates PodSecurity")
    found = refusals(client, "exclusive")
    assert [text.split(":")[0].split()[-1] for text in found] == ["gpufleet-exclusive", "gpufleet-exclusive-metrics"]
    assert "admin" not in str(found)


def test_a_cluster_whose_controller_manager_has_not_run_yet_is_not_refused(tmp_path):
    server = program(layout.KUBERNETES, "kube-apiserver")
    with api_server.running(tmp_path, server, [], ["admin"]) as connect, connect("admin") as api:
        assert refusals(api, "exclusive") == []  # there is no default service account
        quota = manifests.resource("v1", "ResourceQuota", "all", "kube-system", spec={"hard": {"pods": "9"}})
        objects.apply(api, [manifests.resource("v1", "ServiceAccount", "default", "kube-system"), quota])
        api.call(
            "PATCH",
            f"{NAMESPACE}/resourcequotas/all/status",
            [{"op": "replace", "path": "/status", "value": {"hard": {"pods": "9"}}}],
            "application/json-patch+json",
        )
        time.sleep(1)
        assert refusals(api, "exclusive") == []  # the quota's use has not been counted
