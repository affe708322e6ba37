"""The real Kubernetes client, against a server that is busy, fails, or lets a listing expire."""

import base64
import contextlib
import json
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import api, credentials, reading

from tests.unit.module_utils.local_server import certificate, serving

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


DENIED = 403, {"message": 'pods is forbidden: User "kubernetes-admin" cannot create resource "pods"'}


@pytest.mark.parametrize(("method", "end"), [("PATCH", ""), ("POST", ""), ("POST", "/a/eviction")])
def test_a_server_that_has_not_read_its_role_bindings_yet_is_asked_again(monkeypatch, method, end):
    with answering(monkeypatch, DENIED, DENIED, (200, {"done": 1})) as (client, __):
        assert client.call(method, PATH + end, {}) == {"done": 1}


def test_a_credential_that_does_lack_a_right_costs_the_wait_once(monkeypatch):
    with answering(monkeypatch, *[DENIED] * 9) as (client, left):
        for unasked in (4, 3):
            with pytest.raises(api.ApiError, match="cluster admin's rights"):
                client.call("POST", PATH, {})
            assert len(left) == unasked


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


@pytest.mark.parametrize("text", ["<html>Sign in</html>", "", "[]", "null", "{}", '{"status": "ok"}'])
@pytest.mark.parametrize("from_the_start", [True, False])
def test_an_address_that_is_no_api_server_is_named(text, from_the_start):
    def answer(path, body):
        discovery = json.dumps({"kind": "APIGroupList", "groups": [], "resources": []})
        return 200, discovery if path == "/apis" and not from_the_start else text

    with (
        serving(answer) as url,
        api.connect(credentials.Credential("gpu_kubeconfig", {"host": url, "api_key": "a"})) as client,
        pytest.raises(api.ApiError, match="gpu_kubeconfig names answers, but not as a Kubernetes API server"),
    ):
        reading.snapshot(client)


def test_a_key_is_in_no_folder_even_while_it_is_used(tmp_path, monkeypatch):
    tls, folder = certificate(tmp_path), tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr("kubernetes.client.Configuration._default", None)  # which loading a kubeconfig sets
    crt, key = (base64.b64encode(Path(tls[name]).read_bytes()).decode() for name in ("certFile", "keyFile"))
    with serving(lambda path, body: (200, json.dumps({"kind": "APIGroupList", "groups": []})), tls) as url:
        cluster = {"server": url, "certificate-authority-data": crt, "tls-server-name": "extender"}
        config = {
            "clusters": [{"name": "a", "cluster": cluster}],
            "users": [{"name": "a", "user": {"client-certificate-data": crt, "client-key-data": key}}],
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "current-context": "a",
        }
        with api.connect(credentials.Credential("it", {"kubeconfig": config})) as client:
            for_helm = client.kubeconfig()["users"][0]["user"]["client-key"]
            assert b"PRIVATE KEY" in subprocess.check_output(["cat", for_helm])
            assert not any(b"PRIVATE KEY" in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_the_client_and_helm_go_through_the_kubeconfigs_proxy(monkeypatch, tmp_path):
    monkeypatch.setattr("kubernetes.client.Configuration._default", None)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with serving(lambda path, body: (200, json.dumps({"kind": "APIGroupList", "groups": []}))) as proxy:
        config = {
            "clusters": [{"name": "a", "cluster": {"server": "http://api.invalid", "proxy-url": proxy}}],
            "users": [{"name": "a", "user": {"token": "a"}}],
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "current-context": "a",
        }
        (tmp_path / "config").write_text(json.dumps(config))
        named = {"gpu_kubeconfig": str(tmp_path / "config"), "gpu_kubeconfig_context": None}
        with api.connect(credentials.given(named, {})) as client:
            assert client.kubeconfig()["clusters"][0]["cluster"]["proxy-url"] == proxy
