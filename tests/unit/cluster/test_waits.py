"""A wait says what it is for, and ends when waiting can't help."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import api as client
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import events, plugins, proof
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tests.unit.clusters import GPU, plugin_pod

POD = "/api/v1/namespaces/kube-system/pods/plugin-gpu1"
FORBIDDEN = 'Error creating: pods "a" is forbidden: exceeded quota: few, requested: pods=1'


@pytest.fixture
def said(monkeypatch):
    lines = []
    monkeypatch.setattr(client.Display(), "display", lines.append)
    return lines


def report(api, count=1):
    event = {"metadata": {"name": "e"}, "involvedObject": {"name": "gpufleet-exclusive"}, "count": count}
    api.store("/api/v1/namespaces/kube-system/events/e", {**event, "reason": "FailedCreate", "message": FORBIDDEN})


def test_a_wait_speaks_after_30_seconds_and_then_ever_less_often(api, said):
    assert client.wait(lambda: "the door is shut", 29) == "the door is shut"
    assert said == []
    client.wait(lambda: "the door is shut", api.now + 200)
    assert said == [f"Still waiting after {seconds} s: the door is shut" for seconds in (30, 60, 120)]


def test_an_event_from_before_the_wait_is_shown_but_does_not_end_it(api, said):
    api.delete(POD)
    report(api)
    with pytest.raises(FleetError, match="has no pod on the node; its event says FailedCreate: Error creating"):
        proof.await_node(api, "gpu1", {GPU: 1}, ["gpufleet-exclusive"], 50)
    assert (api.now > 50, FORBIDDEN in said[0]) == (True, True)


def test_one_that_is_repeated_ends_it_at_once(api):
    api.delete(POD)
    report(api)
    api.meanwhile = lambda: report(api, count=2)
    with pytest.raises(FleetError, match=r"Waiting will not help.*exceeded quota: few"):
        proof.await_node(api, "gpu1", {GPU: 1}, ["gpufleet-exclusive"], 600)
    assert api.now == 1


@pytest.mark.parametrize(
    ("text", "incurable"),
    [
        ('ErrImagePull: failed to resolve reference "a:1": a:1: not found', True),
        ('Failed: Failed to pull image "a": pull access denied, repository does not exist', True),
        ('FailedCreate: pods "a" is forbidden: violates PodSecurity "restricted:latest"', True),
        ("ErrImagePull: dial tcp: lookup registry.example: no such host", False),
        ("ErrImagePull: 429 Too Many Requests", False),
        ('FailedCreate: error looking up service account a/b: serviceaccount "b" not found', False),
        ("FailedCreate: status unknown for quota: few", False),
        ("CrashLoopBackOff: back-off 10s restarting failed container", False),
    ],
)
def test_what_waiting_can_cure(text, incurable):
    assert events.is_incurable(text) == incurable


@pytest.mark.parametrize(("started", "restarted"), [("2026-01-01T00:00:01Z", True), ("2026-01-01T00:00:09Z", False)])
def test_a_plugin_that_started_before_its_daemon_was_set_up_is_restarted(api, started, restarted):
    plugin, daemon = plugin_pod(), plugin_pod(owner="daemon")
    daemon["metadata"]["name"] = "daemon"
    plugin["status"]["containerStatuses"] = [{"state": {"running": {"startedAt": started}}}]
    daemon["status"]["initContainerStatuses"] = [{"state": {"terminated": {"finishedAt": "2026-01-01T00:00:05Z"}}}]
    api.add_pod(plugin)
    api.add_pod(daemon)
    assert plugins.follow_helper(api, "gpu1", ["gpufleet-exclusive", "daemon"]) is restarted
    assert (api.get("/api/v1/namespaces/kube-system/pods/plugin-gpu1") is None) is restarted
