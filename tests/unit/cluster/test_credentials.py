"""A run uses the credential that it was given, and no other."""

import os

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import api, credentials
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

NONE = {"gpu_kubeconfig": None, "gpu_kubeconfig_context": None}
KEY = "c2VjcmV0LWtleQ"


def kubeconfig(*contexts, server="https://192.0.2.1:6443"):
    return yaml.safe_dump(
        {
            "clusters": [{"name": "c", "cluster": {"server": server}}],
            "users": [{"name": "u", "user": {"client-key-data": KEY}}],
            "contexts": [{"name": name, "context": {"cluster": "c", "user": "u"}} for name in contexts],
            "current-context": "prod",
        }
    )


@pytest.fixture
def given(tmp_path):
    def read(text, context=None):
        (tmp_path / "config").write_bytes(text if isinstance(text, bytes) else text.encode())
        return credentials.given({"gpu_kubeconfig": str(tmp_path / "config"), "gpu_kubeconfig_context": context}, {})

    return read


def test_the_shells_kubeconfig_is_no_credential(tmp_path, monkeypatch):
    path = tmp_path / ".kube/config"
    path.parent.mkdir()
    path.write_text(kubeconfig("prod"))
    monkeypatch.setenv("HOME", str(tmp_path))
    assert not credentials.is_given(NONE, {"HOME": str(tmp_path), "KUBECONFIG": str(path), "K8S_AUTH_HOST": ""})
    assert credentials.given({**NONE, "gpu_kubeconfig": "~/.kube/config"}, {}).arguments["kubeconfig"] == str(path)


@pytest.mark.parametrize(("contexts", "named"), [(["lab"], None), (["prod", "lab"], "lab")])
def test_context_is_always_named(given, contexts, named):
    arguments = given(kubeconfig(*contexts), named).arguments
    assert (arguments["context"], arguments["persist_config"]) == ("lab", False)


@pytest.mark.parametrize(
    ("text", "context", "message"),
    [
        (kubeconfig("prod", "lab"), None, r"several contexts.*\nSet gpu_kubeconfig_context to one of: prod, lab"),
        (kubeconfig("prod"), "lab", r"no context lab.*\n.*prod"),
        ("", None, r"names no context.*\nGive"),
        (KEY, None, r"names no context.*\nGive"),
        (f"users:\n- client-key-data: {KEY}: x\n", None, r"not valid YAML \(line 2\).*\nGive"),
        (kubeconfig("prod") + "expiry: 2026-13-45\n", None, r"not valid YAML.*\nGive"),
        (b"\x80\x81" + KEY.encode(), None, r"not valid YAML.*\nGive"),
        (kubeconfig("prod").encode("utf-16"), None, r"UTF-16.*\nSave it as UTF-8"),
        ("#" * (1024 * 1024 + 1), None, r"larger than 1 MiB.*\nGive"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusal_names_the_variable_and_shows_no_key(given, text, context, message):
    with pytest.raises(FleetError, match=message) as caught:
        given(text, context)
    assert str(caught.value).startswith("gpu_kubeconfig (")
    assert KEY not in str(caught.value)


@pytest.mark.parametrize("name", ["{}/missing", "{}", "~no-such-user/config"])
def test_unreadable_file_is_refused(tmp_path, name):
    with pytest.raises(FleetError, match=r"can't be read on the controller.*\nCorrect the path"):
        credentials.given({**NONE, "gpu_kubeconfig": name.format(tmp_path)}, {})


def test_environment_names_file_and_context(tmp_path):
    (tmp_path / "config").write_text(kubeconfig("prod", "lab"))
    environment = {"K8S_AUTH_KUBECONFIG": str(tmp_path / "config"), "K8S_AUTH_CONTEXT": "lab"}
    assert credentials.given(NONE, environment).arguments["context"] == "lab"


def test_host_needs_a_whole_login():
    environment = {"K8S_AUTH_HOST": "https://192.0.2.1", "K8S_AUTH_CERT_FILE": "cert"}
    with pytest.raises(FleetError, match=r"nothing to log in with.*\nSet K8S_AUTH_API_KEY"):
        credentials.given(NONE, environment)
    assert credentials.given(NONE, {**environment, "K8S_AUTH_API_KEY": KEY}).from_environment


@pytest.mark.parametrize(
    ("server", "address", "expected"),
    [
        ("https://127.0.0.1:6443", "192.0.2.1", "https://192.0.2.1:6443"),
        ("https://localhost", "cp1", "https://cp1:443"),
        ("https://[::1]:6443", "2001:db8::1", "https://[2001:db8::1]:6443"),
        ("https://private.example:6443", "192.0.2.1", "https://192.0.2.1:6443"),
        ("https://lb.example:6443", "192.0.2.1", "https://lb.example:6443"),
    ],
)
def test_a_server_that_the_controller_cannot_reach_becomes_the_control_plane(server, address, expected, monkeypatch):
    monkeypatch.setattr(credentials, "_answers", lambda host, port: host != "private.example")
    credential = credentials.from_control_plane("cp1", address, kubeconfig("prod", server=server))
    cluster = credential.arguments["kubeconfig"]["clusters"][0]["cluster"]
    assert cluster == {"server": expected, **({} if server == expected else {"tls-server-name": "kubernetes"})}
    assert KEY not in repr(credential)


@pytest.mark.parametrize("server", [None, "https://127.0.0.1:port", "https://[::1"])
def test_damaged_admin_conf_is_refused(server):
    with pytest.raises(FleetError, match=r"admin.conf of cp1.*server.*\n"):
        credentials.from_control_plane("cp1", "cp1", kubeconfig("prod", server=server))


def test_stray_environment_is_hidden_from_another_credential(given, monkeypatch):
    monkeypatch.setenv("K8S_AUTH_HOST", "https://other.example")
    with api.connect(given(kubeconfig("prod"))):
        assert "K8S_AUTH_HOST" not in os.environ
    assert os.environ["K8S_AUTH_HOST"] == "https://other.example"
