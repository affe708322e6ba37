"""A control plane's certificates: reading them, the warning, and their renewal."""

import base64
import os
from datetime import datetime, timedelta, timezone

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import renewal
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts import control_plane as facts
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import HostError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import lifetime
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.facts import ControlPlane
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status import record, shape
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet

from tests.unit.action.task import Task
from tests.unit.clusters import assert_refused, cluster, plan
from tests.unit.hosts import certificate, typed
from tests.unit.layers.scheduler_policy.test_planner import control_node, control_plane

SERVING, CA = f"{facts.PKI}/apiserver.crt", f"{facts.PKI}/ca.crt"


def ending(days):
    return certificate("a", datetime.now(timezone.utc) + timedelta(days=days, hours=1))


def with_certificates(days, name="cp1", ca_days=3000, **changes):
    found = {"certificates": {SERVING: ending(days)}, "authorities": {CA: ending(ca_days)}}
    host = control_plane(name, **{key: value for key, value in changes.items() if "__" in key})
    own = {key: value for key, value in changes.items() if "__" not in key}
    host.facts["control_plane"] = {**found, "can_sign": True, "awaits_restart": False, **own}
    return host


def static_pod(host, pid, name, uid="a" * 32, ticks=100):
    host.write(f"/proc/{pid}/cmdline", f"{name}\0--advertise-address=fd00::1\0--secure-port=6444\0")
    host.write(f"/proc/{pid}/cgroup", f"0::/kubepods/burstable/pod{uid}/1\n")
    host.write(f"/proc/{pid}/stat", f"{pid} (a) S{' 0' * 18} {ticks}")


def test_they_are_read_without_their_keys_and_a_restart_that_is_owed_shows(host):
    assert facts.read(host.machine) is None
    pem, secret = ending(9), "-----BEGIN EC PRIVATE KEY-----\nsecret\n-----END EC PRIVATE KEY-----\n"
    for path in (SERVING, CA, f"{facts.PKI}/apiserver-etcd-client.crt"):
        host.write(path, pem + secret)
    conf = host.write(facts.KUBECONFIGS[-1], f"client-certificate-data: {base64.b64encode(pem.encode()).decode()}")
    host.write("/proc/stat", "btime 1000\n")
    static_pod(host, 7, "kube-controller-manager")
    static_pod(host, 8, "kube-controller-manager", uid="1b2c3d4e-0000-0000-0000-000000000000", ticks=10**12)
    found = typed(facts.read(host.machine), ControlPlane)
    assert found["certificates"] == {SERVING: pem, facts.KUBECONFIGS[-1]: pem} and "secret" not in str(found)
    assert (found["can_sign"], found["awaits_restart"]) == (False, True)
    os.utime(conf, (1001, 1001))
    assert not facts.read(host.machine)["awaits_restart"]


@pytest.mark.parametrize(
    ("host", "days", "words"),
    [
        (with_certificates(31), 31, None),
        (with_certificates(30), 30, "expires in 30 day(s). Run renew_certificates.yml."),
        (with_certificates(-1), -1, "has expired"),
        (with_certificates(300, ca_days=5), 5, "does not renew a CA"),
        (with_certificates(300, awaits_restart=True), 300, "still runs on the certificates"),
        (with_certificates(3, kubelet__kubespray=True), 3, "Renew them with kubespray."),
    ],
)
def test_status_shows_the_days_and_fails_the_nightly_check_from_thirty_on(host, days, words):
    entry = record.build("cp1", host, None, None, None)
    assert (entry["certificate_days"], shape.is_amiss(entry)) == (days, bool(words))
    assert [words in each for each in entry["drift"]] == [True] * bool(words)
    assert plan(host, cluster(control_node()))["notes"] == entry["drift"]


def test_a_renewal_takes_the_control_planes_one_at_a_time_and_needs_no_consent():
    result = fleet.renewal([with_certificates(-3), with_certificates(9, "cp2"), control_plane("cp3")])
    assert (result["serving"], result["batches"], result["hosts"]["cp1"]["refusals"]) == (["cp1", "cp2"], [1], [])
    old = fleet.renewal([with_certificates(9, kubelet__versions={"kubeadm": "1.18.8", "kubelet": ""})])["hosts"]["cp1"]
    assert old["job"]["renewal"]["command"] == ["kubeadm", "alpha", "certs", "renew", "all"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"kubelet__kubespray": True}, "managed by kubespray"),
        ({"kubelet__distribution": "rke2"}, "managed by RKE2"),
        ({"kubelet__versions__kubeadm": ""}, "a tool other than kubeadm"),
        ({"can_sign": False}, "CA is external"),
        ({"kubelet__active": False}, "kubelet is not running"),
    ],
)
def test_a_renewal_is_refused(changes, words):
    assert_refused(fleet.renewal([with_certificates(9, **changes)])["hosts"]["cp1"], words)


def test_a_renewal_is_confirmed_on_the_host():
    Task(with_certificates(364)).succeeds("confirm_certificates")
    Task(with_certificates(9)).fails("confirm_certificates", "certificateValidityPeriod")
    assert lifetime.days_left(control_plane()) is None


def test_the_old_files_are_kept_although_kubeadm_fails(host):
    host.write(SERVING, "old")
    host.program("kubeadm", "exit 1", prints="no space left")
    with pytest.raises(HostError, match="no space left"):
        renewal.renew(host.machine, ["kubeadm", "certs", "renew", "all"], 10)
    assert [path.read_text() for path in host.root.glob("var/lib/gpufleet/backups/*/apiserver.crt")] == ["old"]


@pytest.mark.parametrize(
    ("comes_back", "script", "error"),
    [(True, "", None), (False, "", "not started it"), (True, "exit 1", "etcd failed")],
)
def test_a_restart_waits_for_a_new_process_that_is_ready(host, api, monkeypatch, comes_back, script, error):
    def kill(pid, kind):
        host.path(f"/proc/{pid}/cmdline").unlink()
        if comes_back:
            static_pod(host, pid + 1, "kube-apiserver")

    monkeypatch.setattr(os, "kill", kill)
    host.write("/etc/kubernetes/manifests/kube-apiserver.yaml", "")
    host.program("kubectl", script, prints="etcd failed")
    static_pod(host, 7, "kube-apiserver")
    if error:
        with pytest.raises(HostError, match=f"kube-apiserver is not back after 9 s: .*{error}"):
            renewal.restart(host.machine, 9)
    else:
        renewal.restart(host.machine, 9)
        assert "--server https://[fd00::1]:6444 get --raw=/readyz" in host.calls()[-1]
