"""The kubeconfig that is written for people."""

import base64

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import credentials, kubeconfig_file
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tests.unit.action.task import Task
from tests.unit.hosts import certificate, changed
from tests.unit.layers.kubeadm.test_lifetime import with_certificates


def config(ca="ours", key="first", **context):
    authority = base64.b64encode(certificate(ca).encode()).decode()
    return {
        "clusters": [{"name": "k", "cluster": {"server": "https://cp1:6443", "certificate-authority-data": authority}}],
        "users": [{"name": "admin", "user": {"client-key-data": key}}],
        "contexts": [{"name": "admin@k", "context": {"cluster": "k", "user": "admin", **context}}],
    }


def test_it_is_private_renewed_in_place_and_keeps_the_users_namespace(tmp_path):
    path = tmp_path / "new/config"
    assert kubeconfig_file.write(str(path), config(), check_mode=True) and not path.parent.exists()
    assert [kubeconfig_file.write(str(path), config(), False) for __ in range(2)] == [True, False]
    path.write_bytes(b"\xef\xbb\xbf# mine\r\n" + yaml.safe_dump(config(namespace="ml")).replace("\n", "\r\n").encode())
    path.chmod(0o644)
    (tmp_path / "link").symlink_to(path)
    assert kubeconfig_file.write(str(tmp_path / "link"), config(key="second"), False)
    assert (yaml.safe_load(path.read_text()), path.stat().st_mode & 0o777) == (
        config(key="second", namespace="ml"),
        0o600,
    )


@pytest.mark.parametrize(
    "text",
    [
        yaml.safe_dump(config(ca="theirs")),
        yaml.safe_dump(changed(config(), {"clusters": config()["clusters"] + config(ca="theirs")["clusters"]})),
        yaml.safe_dump(changed(config(), {"users": [{"name": "admin", "user": {"exec": {}}}]})),
        "contexts: [{name: a}]\nclusters: 5\n",
        "my notes",
        "{",
    ],
    ids=["another cluster", "merged", "another login", "odd", "no kubeconfig", "damaged"],
)
def test_nothing_else_is_written_over(tmp_path, text):
    (tmp_path / "config").write_text(text)
    with pytest.raises(FleetError):
        kubeconfig_file.write(str(tmp_path / "config"), config(), False)
    assert (tmp_path / "config").read_text() == text


def test_the_action_writes_only_one_that_works(api, tmp_path, monkeypatch):
    def task(days=300, path=tmp_path / "config", **changes):
        host = with_certificates(days, **changes).taking({"gpu_kubeconfig_out": path and str(path)})
        host.secrets["admin_conf"] = yaml.safe_dump(config())
        return Task(host, api=api)

    monkeypatch.setattr(credentials, "_answers", lambda host, port: True)
    task(path=None).fails("write_kubeconfig", "gpu_kubeconfig_out is not set")
    task(days=-1).fails("write_kubeconfig", "cp1: .* has expired. Run renew_certificates.yml")
    task(kubelet__kubespray=True).fails("write_kubeconfig", "managed by kubespray")
    task(path=tmp_path).fails("write_kubeconfig", "not a plain file")
    assert not list(tmp_path.iterdir())
    assert "first" not in str(task().succeeds("write_kubeconfig"))
    assert yaml.safe_load((tmp_path / "config").read_text()) == config()
