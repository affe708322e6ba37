"""A host's part in an upgrade of Kubernetes."""

import base64
import hashlib

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import etcd, static_pods, upgrade
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts import upgrade as facts
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import HostError
from ansible_collections.gpufleet.k8s.plugins.module_utils.packages import apt, manager
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.facts import StaticPods

from tests.unit.hosts import typed
from tests.unit.layers.kubeadm.test_lifetime import static_pod

MANIFESTS = "/etc/kubernetes/manifests"
DIFF = f"""--- {MANIFESTS}/kube-apiserver.yaml
+++ new manifest
@@ -14,9 +14,7 @@
     - kube-apiserver
-    - "--allow-privileged=true"  # moved and quoted
-    - --oidc-client-id=secret
-    # - --anonymous-auth=false
-    - --bind-address=0.0.0.0
+    - --allow-privileged=true
+    - --bind-address=127.0.0.1
+    - --new=1
-    - mountPath: /etc/audit
-      name: audit
--- {MANIFESTS}/kube-scheduler.yaml
+++ new manifest
@@ -1,3 +1,2 @@
-    gpufleet/scheduler-config: sha256:1
"""
ETCD = """    - --data-dir=/var/lib/etcd
    - --name=cp1
    image: registry.example:5000/etcd:3.5.21-0
  - hostPath:
      path: /var/lib/restored
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_edits_that_kubeadm_would_undo_are_named_without_their_values(host, newline):
    host.program("kubeadm", prints=DIFF.replace("\n", newline))
    host.write(f"{MANIFESTS}/etcd.yaml", ETCD.replace("\n", newline))
    host.write(f"{MANIFESTS}/kube-apiserver.yaml", '    image: "r/kube-apiserver:v1.33.4@sha256:1"')
    assert typed(facts.static_pods(host.machine, "1.33.4"), StaticPods) == {
        "versions": {"etcd": "3.5.21", "kube-apiserver": "1.33.4"},
        "edits": {f"{MANIFESTS}/kube-apiserver.yaml": ["--bind-address", "--oidc-client-id", "mountPath: /etc/audit"]},
        "error": "",
        "etcd_flags": ["--data-dir=/var/lib/etcd", "--name=cp1"],
        "etcd_folders": ["/var/lib/etcd", "/var/lib/restored"],
    }


def serve(monkeypatch, *blobs, size=4):
    stream = [{"result": {"blob": base64.b64encode(each).decode()}} for each in blobs]
    monkeypatch.setattr(etcd, "_answers", lambda _, url, path, body: stream if "snap" in path else [{"dbSize": size}])


def test_a_snapshot_is_whole_and_private_or_it_is_not_there(host, monkeypatch):
    digest, backups = hashlib.sha256(b"data").digest(), host.path("/var/lib/gpufleet/backups")
    serve(monkeypatch, b"da", digest)
    with pytest.raises(HostError, match="checksum"):
        upgrade.snapshot(host.machine, "1.33.4")
    serve(monkeypatch, size=2**60)
    with pytest.raises(HostError, match="MiB free"):
        upgrade.snapshot(host.machine, "1.33.4")
    assert list(backups.iterdir()) == []
    serve(monkeypatch, b"da", b"ta", digest)
    saved = host.path(upgrade.snapshot(host.machine, "1.33.4"))
    assert (saved.read_bytes(), saved.stat().st_mode & 0o777) == (b"data" + digest, 0o600)


def test_kubeadm_gets_the_operators_patches_after_ours(host):
    host.write("/etc/patches/kubeletconfiguration+merge.json", "theirs")
    host.program("kubeadm", 'cat "$3"/* > patches')
    upgrade.run_kubeadm(host.machine, ["kubeadm", "upgrade"], "ours, ", "/etc/patches", 9)
    assert host.path("/patches").read_text() == "ours, theirs"
    host.program("kubeadm", "exit 1", prints="[ERROR ImagePull]")
    with pytest.raises(HostError, match="ERROR ImagePull"):
        upgrade.run_kubeadm(host.machine, ["kubeadm", "upgrade"], "{}", None, 9)


def test_a_control_plane_must_work_again_after_kubelets_restart(host, api, monkeypatch):
    for name in ("systemctl", "kubectl"):
        host.program(name)
    for name in ("etcd", "kube-apiserver"):
        host.write(f"{MANIFESTS}/{name}.yaml", "")
    static_pod(host, 7, "kube-apiserver")
    with pytest.raises(HostError, match="etcd does not stay up"):
        upgrade.restart_kubelet(host.machine, "1.34.3", 9)
    static_pod(host, 8, "etcd")
    with pytest.raises(HostError, match="etcd is not healthy"):  # an upgrade does not do without the credential
        upgrade.restart_kubelet(host.machine, "1.34.3", 9)
    monkeypatch.setattr(etcd, "is_healthy_here", lambda machine: True)
    upgrade.restart_kubelet(host.machine, "1.34.3", 9)
    assert host.calls()[-3:-1] == ["systemctl daemon-reload", "systemctl restart kubelet.service"]


@pytest.mark.parametrize(
    ("credential", "problem"),
    [
        ("other.conf", ""),
        ("pki/etcd/healthcheck-client.key", "etcd is not healthy"),
        ("admin.conf", "kube-apiserver is not ready: it does not answer"),
    ],
)
def test_a_control_plane_that_others_built_is_asked_with_the_credentials_that_it_has(host, api, credential, problem):
    host.program("kubectl", "exit 1")
    host.write(f"/etc/kubernetes/{credential}", "")
    for pid, name in enumerate(("etcd", "kube-apiserver"), 7):
        host.write(f"{MANIFESTS}/{name}.yaml", "")
        static_pod(host, pid, name)
    assert static_pods.await_all(host.machine, 9, may_lack_credentials=True) == problem


@pytest.mark.parametrize(("version", "left"), [("1.34.3", "--pod-infra-container-image=r/pause:3 "), ("1.36.8", "")])
def test_the_flag_that_a_later_kubelet_rejects_is_dropped_from_kubeadms_file_and_found_in_others(host, version, left):
    host.program("systemctl")
    path = host.write("/var/lib/kubelet/kubeadm-flags.env", 'A="--pod-infra-container-image=r/pause:3 --node-ip=::1"')
    upgrade.restart_kubelet(host.machine, version, 9)
    assert path.read_text() == f'A="{left}--node-ip=::1"'
    host.write("/etc/default/kubelet", "# --pod-infra-container-image=old\n")
    host.write("/etc/sysconfig/kubelet", "KUBELET_EXTRA_ARGS=--pod-infra-container-image r/pause\r\n")
    found = facts.of_host(host.machine, "containerd", "/etc/patches")
    assert found == {"containerd_path": "", "lacks_patches": True, "pause_flag_in": ["/etc/sysconfig/kubelet"]}


@pytest.mark.parametrize("before", ["version = 2\n", None])
def test_a_new_containerd_does_not_bring_its_config_which_has_cri_off(host, monkeypatch, before):
    config = "/etc/containerd/config.toml"
    if before:
        host.write(config, before)
    host.program("systemctl")
    monkeypatch.setattr(apt, "apply", lambda machine, work: host.write(config, 'disabled_plugins = ["cri"]'))
    work = {"manager": "apt", "repositories": [], "new": [], "keep_files": []}
    manager.apply(host.machine, {**work, "runtime": {"unit": "containerd", "config": config}})
    verbs = ["stop kubelet.service", "daemon-reload", "restart containerd", "start kubelet.service"]
    assert host.calls() == [f"systemctl {each}" for each in verbs]
    assert host.path(config).read_text() == (before or "")


@pytest.mark.parametrize(
    ("healthy", "hangs"), [((True, True, True), False), ((True, False, True), True), ((False, True, True), False)]
)
def test_the_quorum_hangs_on_a_healthy_member_once_another_is_down(host, monkeypatch, healthy, hangs):
    monkeypatch.setattr(etcd, "members", lambda machine: [{"healthy": each, "votes": True} for each in healthy])
    monkeypatch.setattr(etcd, "is_healthy_here", lambda machine: healthy[0])
    assert not etcd.hangs_on_this_host(host.machine)
    host.write(etcd.MANIFEST, "")
    assert etcd.hangs_on_this_host(host.machine) == hangs
