"""Running kubeadm."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import kubeadm, store
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts.kubelet import BOOTSTRAP_CONF, JOINING, KUBELET_CONF
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import HostError

SECRET = "0123456789abcdef"
TOKEN = f"abcdef.{SECRET}"
CA = "/etc/kubernetes/pki/ca.crt"


def install(host, failing="nothing"):
    host.write(CA, "ca")
    host.program(
        "kubeadm", f'for last; do :; done; cat "$last" >> given\ncase "$*" in "{failing}"*) echo why; exit 1;; esac'
    )


def assert_no_token_is_left(host):
    holders = [path.name for path in host.root.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]
    assert holders == ["given"]


def test_init_runs_once_and_deletes_its_token(host):
    install(host)
    kubeadm.init(host.machine, TOKEN, TOKEN, 10)
    calls = host.calls()
    assert calls[-1].startswith("kubeadm token delete abcdef ")
    assert store.cluster_record(host.machine)["initialised"] is True
    assert_no_token_is_left(host)
    kubeadm.init(host.machine, TOKEN, TOKEN, 10)
    assert host.calls() == calls


def test_failed_init_is_recorded_until_the_host_has_another_ca(host):
    install(host, "init --skip")
    with pytest.raises(HostError, match=r"Nothing was reset.*\nwhy"):
        kubeadm.init(host.machine, TOKEN, TOKEN, 10)
    assert store.cluster_record(host.machine)["initialised"] is False
    host.write(CA, "another")
    assert store.cluster_record(host.machine) is None


def test_failed_join_leaves_no_token(host):
    install(host, "join")
    host.write(BOOTSTRAP_CONF, TOKEN)
    with pytest.raises(HostError, match="kubeadm join failed"):
        kubeadm.join(host.machine, TOKEN, 10)
    assert_no_token_is_left(host)


def test_joined_host_is_not_joined_again(host):
    install(host)
    host.write(KUBELET_CONF, "joined")
    kubeadm.join(host.machine, TOKEN, 10)
    assert host.calls() == []


def test_a_control_plane_whose_join_was_cut_gets_the_rest(host):
    shared = {"/etc/kubernetes/pki/ca.key": "key", CA: "not written over"}
    install(host, "join --config")
    with pytest.raises(HostError, match="kubeadm join failed"):
        kubeadm.join(host.machine, TOKEN, 10, shared)
    assert (host.path("/etc/kubernetes/pki/ca.key").stat().st_mode & 0o777, host.machine.read(CA)) == (0o600, "ca")
    assert host.machine.exists(JOINING)
    host.write(KUBELET_CONF, "joined")
    kubeadm.join(host.machine, TOKEN, 10, shared)
    assert host.calls()[-1].startswith("kubeadm join phase control-plane-join all ")
    assert not host.machine.exists(JOINING)
