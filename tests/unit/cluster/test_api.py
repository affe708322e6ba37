"""The real Kubernetes client, against a server that is busy, fails, or lets a listing expire."""

import contextlib
import json
import time

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import api, credentials

from tests.unit.host.local_server import serving

PATH = "/api/v1/namespaces/ml/pods"


@contextlib.contextmanager
def answering(monkeypatch, *answers):
    """Yield a client, and the answers that it has yet to ask for."""
    left = list(answers)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)

    def answer(path, body):
        if not path.startswith(PATH):  # the client's own discovery
            return 200, json.dumps({"kind": "APIGroupList", "groups": [], "resources": []})
        status, content = left.pop(0) if isinstance(left[0], tuple) else (left.pop(0), {"message": "not now"})
        return status, json.dumps(content)

    with serving(answer) as url, api.connect(credentials.Credential("it", {"host": url, "api_key": "a"})) as client:
        yield client, left


def page(*names, more=""):
    return 200, {"items": [{"metadata": {"name": name}} for name in names], "metadata": {"continue": more}}


@pytest.mark.parametrize(("method", "status"), [("PATCH", 429), ("POST", 429), ("GET", 500), ("PATCH", 503)])
def test_a_request_is_repeated_where_that_is_safe(monkeypatch, method, status):
    with answering(monkeypatch, status, status, (200, {"done": 1})) as (client, __):
        assert client.call(method, PATH, None if method == "GET" else {}) == {"done": 1}


@pytest.mark.parametrize(
    ("method", "end", "status", "tries"),
    [("POST", "", 500, 1), ("PATCH", "", 409, 1), ("POST", "/a/eviction", 429, 1), ("PATCH", "", 503, 5)],
)
def test_and_not_otherwise_nor_for_ever(monkeypatch, method, end, status, tries):
    with answering(monkeypatch, *[status] * 9) as (client, left), pytest.raises(api.ApiError, match="not now"):
        client.call(method, PATH + end, {})
    assert len(left) == 9 - tries


def test_a_listing_that_expires_gives_each_object_once(monkeypatch):
    with answering(monkeypatch, page("a", more="1"), 410, page("a", "b", more="2"), page("c")) as (client, __):
        assert [item["metadata"]["name"] for item in client.items(PATH)] == ["a", "b", "c"]
    with answering(monkeypatch, *[page("a", more="1"), 410] * 3) as (client, __), pytest.raises(api.ApiError):
        list(client.items(PATH))


def test_a_namespace_that_is_being_deleted_is_not_blamed_on_the_credential(monkeypatch):
    refusal = {"message": "being terminated", "details": {"causes": [{"reason": "NamespaceTerminating"}]}}
    with answering(monkeypatch, (403, refusal)) as (client, __), pytest.raises(api.ApiError) as raised:
        client.call("POST", PATH, {})
    assert (raised.value.causes, "admin" in str(raised.value)) == (("NamespaceTerminating",), False)
