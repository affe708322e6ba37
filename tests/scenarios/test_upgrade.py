"""upgrade_cluster.yml on three control planes with running pods, and a restore from its snapshot."""

import re

import pytest

from lab import debian, machines, programs
from lab.layout import KUBERNETES, PREVIOUS_KUBERNETES
from tests.scenarios import upgrading, watch
from tests.scenarios.harness.cluster import get, kubectl, running
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import ROOT, eventually, lab, shell
from tests.scenarios.upgrading import CONTROL_PLANES, UPGRADE, releases

pytestmark = pytest.mark.long

HOSTS, INVENTORY, LAB_OPTIONS = upgrading.HOSTS, upgrading.INVENTORY, upgrading.LAB_OPTIONS
MANIFEST = "/etc/kubernetes/manifests/kube-controller-manager.yaml"
KUBELET_CONFIG = "/var/lib/kubelet/config.yaml"


def test_what_would_stop_it_or_be_lost_is_refused_before_anything_changes(fleet):
    upgrading.build(fleet)
    fleet.refuses(HOSTS, **UPGRADE, gpu_kubeadm_version="1.35.8").says("one minor release at a time")
    fleet.refuses(HOSTS, "--limit=gpu1", **UPGRADE).says("does not reach cp1, cp2, cp3")
    shell("cp2", f"sed -i '/--leader-elect=true/a\\    - --terminated-pod-gc-threshold=99' {MANIFEST}")
    fleet.refuses(HOSTS, **UPGRADE, gpu_kubeadm_version="1.34.11").says(
        "does not offer kubeadm 1.34.11", "the upgrade would undo: --terminated-pod-gc-threshold."
    )
    shell("cp2", f"sed -i /terminated-pod-gc/d {MANIFEST}")
    fleet.changes_nothing(HOSTS, "--check", **UPGRADE).says("save a snapshot of etcd", "evict default/train-")


def test_the_cluster_moves_up_one_node_at_a_time(fleet):
    shell("gpu1", f"echo 'maxPods: 77' >> {KUBELET_CONFIG}")
    kubectl("create", "configmap", "before")
    watch.start_on_nodes()
    outcome = fleet.succeeds(**UPGRADE).says(
        f"gpu1: {COMPUTED}", f"share1: {COMPUTED}", "kubelet-config in maxPods, and"
    )
    assert outcome.output.count("kubelet's config differs") == 1
    upgrading.assert_upgraded(fleet)
    assert get("node", "gpu1")["status"]["capacity"]["pods"] == "77"
    assert fleet.status(gpu_status_fail_on_drift=True)[1]["cp2"]["certificate_days"] == 364


def test_the_manuals_restore_brings_back_what_the_snapshot_has(fleet):
    kubectl("delete", "configmap", "before")
    kubectl("create", "configmap", "after")
    [path] = shell("cp1", "ls /var/lib/gpufleet/backups/etcd-*.db").split()
    assert (path.endswith(f"-v{PREVIOUS_KUBERNETES}.db"), shell("cp1", f"stat -c %a {path}")) == (True, "600\n")
    snapshot = shell("cp1", f"base64 {path}")
    for host in CONTROL_PLANES:
        shell(host, "base64 -d > /root/etcd.db", stdin=snapshot)
        programs.copy(debian.etcd() / "usr/bin/etcdutl", machines.HOSTS / host / "root/usr/local/bin/etcdutl")
    members = ",".join(
        f"{host}=https://{get('node', host)['status']['addresses'][0]['address']}:2380" for host in CONTROL_PLANES
    )
    page = (ROOT / "docs/how-to/restore-etcd.md").read_text()
    *steps, last = re.findall(r"```sh\n(.*?)```", page, re.S)
    for step in steps:
        for host in CONTROL_PLANES:
            shell(host, "set -e\n" + re.sub("MEMBERS=.*", f"MEMBERS={members}", step))
    eventually(lambda: "before" in lab("kubectl", "get", "configmaps", check=False), 300)
    assert "after" not in kubectl("get", "configmaps")
    for host in HOSTS:
        shell(host, last)
    eventually(lambda: kubectl("get", "nodes").count(f"v{KUBERNETES}") == len(HOSTS), 300)
    fleet.succeeds(**UPGRADE)
    eventually(lambda: releases() == {KUBERNETES} and running("train"), 300)
    fleet.status(gpu_status_fail_on_drift=True)
