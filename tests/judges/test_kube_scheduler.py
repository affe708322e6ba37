"""What the real kube-scheduler and kubeadm of each minor make of our files."""

import json
import os
import subprocess
import threading
import time

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.scheduler_policy import patch as scheduler
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from lab import conda, layout, programs
from tests.unit.layers.scheduler_policy import scheduler_shapes as shapes
from tests.unit.layers.scheduler_policy.scheduler_shapes import ADMISSION, CONFIG, GPUSHARE, MEMORY, POLICY
from tests.unit.module_utils.local_server import certificate, serving

OLDER = "1.17.5 1.18.8 1.20.3 1.21.2 1.22.4 1.23.6 1.24.3 1.25.3 1.29.4 1.30.3 1.31.4 1.32.3 1.33.4"
VERSIONS = [*(pytest.param(version, marks=pytest.mark.long) for version in OLDER.split()), layout.KUBERNETES]
NODE = {
    "metadata": {"name": "gpu1", "uid": "n"},
    "status": {"allocatable": {"cpu": "1", "memory": "1Gi", "pods": "9", MEMORY: "7"}},
}
POD = {
    "metadata": {"name": "job", "namespace": "default", "uid": "p", "selfLink": "/api/v1/namespaces/default/pods/job"},
    "spec": {
        "schedulerName": "default-scheduler",
        "containers": [{"name": "a", "resources": {"limits": {MEMORY: "1"}, "requests": {MEMORY: "1"}}}],
    },
}


def minor(version):
    return int(version.split(".")[1])


def program(version, name):
    if version == layout.KUBERNETES:
        return programs.kubernetes() / "bin" / name
    return conda.install([f"kubernetes-server=={version}"], "judges-kubernetes") / "bin" / name


class Cluster:
    """An API server with one node and one pending pod, and an extender that takes only our client certificate."""

    def __init__(self, folder):
        self.folder, self.tls, self.calls, self.over = folder, certificate(folder), [], threading.Event()

    def api(self, path, __):
        path, __, query = path.partition("?")
        if "watch=true" in query:
            self.over.wait()
        items = {"/api/v1/nodes": [NODE], "/api/v1/pods": [POD]}.get(path, [])
        kind = {"apiVersion": "v1", "kind": "PodList"} if path == "/api/v1/pods" else {}  # needed before 1.19
        return 200, json.dumps({**kind, "metadata": {"resourceVersion": "1"}, "items": items})

    def extender(self, path, body):
        self.calls.append((path, {key.lower(): value for key, value in json.loads(body).items()}))
        return 200, json.dumps({"nodenames": ["gpu1"], "NodeNames": ["gpu1"]} if path == "/filter" else {})

    def command(self, version, flag, text):
        """Write the file, with this folder in the place of /etc/kubernetes."""
        kubeconfig = {
            "current-context": "a",
            "contexts": [{"name": "a", "context": {"cluster": "a"}}],
            "clusters": [{"name": "a", "cluster": {"server": self.api_url}}],
        }
        (self.folder / "scheduler.conf").write_text(json.dumps(kubeconfig))
        (self.folder / flag.rpartition("/")[2]).write_text(text.replace("/etc/kubernetes", str(self.folder)))
        flags = [flag, "--kubeconfig=/etc/kubernetes/scheduler.conf", "--leader-elect=false", "--secure-port=0"]
        flags += ["--port=0"] * (minor(version) < 24)
        return [
            program(version, "kube-scheduler"),
            *(word.replace("/etc/kubernetes", str(self.folder)) for word in flags),
        ]

    def assert_binds_through_the_extender(self, version, config, flag=None):
        words = ["--leader-elect=false", "--profiling=false", "--kube-api-qps=70", "--kube-api-burst=90"]
        path = CONFIG if flag == "config" else POLICY
        text = shapes.manifest(*words, *[f"--{flag}={path}"] * bool(flag), version=version, mount=flag and (path, path))
        ours = {**GPUSHARE, "urlPrefix": self.url, "enableHTTPS": True, "tlsConfig": self.tls, "httpTimeout": "20s"}
        second = {**ADMISSION, "urlPrefix": self.url + "/unasked", "tlsConfig": self.tls}
        done = scheduler.patch(
            {scheduler.MANIFEST: {"text": text}, path: {"text": config}}, version, [ours, second], []
        )
        self.calls.clear()
        log = self.folder / "log"
        with log.open("w") as stream:
            process = subprocess.Popen(self.command(version, done.flag, done.config.text), stderr=stream, env={})
        try:
            deadline = time.monotonic() + 30
            while len(self.calls) < 2 and process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.05)
        finally:
            process.kill()
            process.wait()
        assert [path for path, __ in self.calls] == ["/filter", "/bind"], log.read_text()[:3000]
        assert (self.calls[0][1]["nodenames"], self.calls[1][1]["node"]) == (["gpu1"], "gpu1")

    def verdict(self, version, text):
        command = [*self.command(version, f"--config={CONFIG}", text), "--write-config-to", self.folder / "out"]
        return subprocess.run(command, capture_output=True, text=True, env={}, timeout=60, check=False)


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    with serving(cluster.api) as cluster.api_url, serving(cluster.extender, cluster.tls) as cluster.url:
        yield cluster
        cluster.over.set()


def files(version, config):
    return {scheduler.MANIFEST: {"text": shapes.manifest(version=version)}, CONFIG: {"text": config}}


@pytest.mark.parametrize("version", VERSIONS)
def test_new_file_places_a_pod_through_the_extender(cluster, version):
    cluster.assert_binds_through_the_extender(version, "")


@pytest.mark.long
@pytest.mark.parametrize("version", [version for version in OLDER.split() if minor(version) < 23])
@pytest.mark.parametrize("text", shapes.POLICIES.values(), ids=shapes.POLICIES)
def test_merged_policy_places_a_pod_through_the_extender(cluster, version, text):
    # The storage extender is to be asked nothing.
    text = text.replace("http://10.96.0.9:23000", cluster.api_url)
    text = text.replace("    ignorable", "    managedResources: [{name: example.com/disk}]\n    ignorable")
    cluster.assert_binds_through_the_extender(version, text, "policy-config-file")


@pytest.mark.long
def test_merged_v1alpha2_places_a_pod_through_the_extender(cluster):
    text = shapes.HEAD.replace("/v1", "/v1alpha2") + "leaderElection: {leaderElect: false}\n"
    cluster.assert_binds_through_the_extender("1.18.8", text, "config")


@pytest.mark.parametrize("version", VERSIONS[2:])
def test_merged_shapes_are_accepted(cluster, version):
    api = yaml.safe_load(scheduler.patch(files(version, ""), version, [GPUSHARE], []).config.text)["apiVersion"]
    for name, text in shapes.CONFIGS.items():
        text = text.replace("kubescheduler.config.k8s.io/v1", api)
        done = cluster.verdict(version, scheduler.patch(files(version, text), version, [GPUSHARE], []).config.text)
        assert done.returncode == 0, (name, done.stderr)
        assert (cluster.folder / "out").read_text().count(GPUSHARE["urlPrefix"]) == 1


@pytest.mark.parametrize("version", VERSIONS[2:])
@pytest.mark.parametrize("api", ["v1beta1", "v1beta2", "v1beta3", "v1"])
def test_api_version_is_changed_just_when_it_is_rejected(cluster, version, api):
    text = shapes.FINISHED.replace("/v1\n", f"/{api}\n")
    merged = scheduler.patch(files(version, text), version, [GPUSHARE], []).config.text
    assert (cluster.verdict(version, text).returncode == 0) == (merged == text)
    assert cluster.verdict(version, merged).returncode == 0


def test_second_binder_is_as_fatal_as_we_say(cluster):
    version = layout.KUBERNETES
    with pytest.raises(FleetError, match="only one extender may bind"):
        scheduler.patch(files(version, shapes.OTHER_BINDER), version, [GPUSHARE], [])
    assert "only one" in cluster.verdict(version, f"{shapes.OTHER_BINDER}  - {json.dumps(GPUSHARE)}\n").stderr


@pytest.mark.parametrize("version", VERSIONS)
def test_kubeadm_regenerates_a_manifest_that_needs_no_change(tmp_path, version):
    api = "kubeadm.k8s.io/" + ("v1beta4" if minor(version) >= 31 else "v1beta3" if minor(version) >= 22 else "v1beta2")

    def generated(text):
        init = f"apiVersion: {api}\nkind: InitConfiguration\nlocalAPIEndpoint: {{advertiseAddress: 192.0.2.1}}\n"
        init += "nodeRegistration: {name: cp1, criSocket: 'unix:///none.sock'}\n"
        (tmp_path / "kubeadm.yaml").write_text(f"{init}---\n{text}")
        phase = ["init", "phase", "control-plane", "scheduler", "--config=/kubeadm.yaml", f"--rootfs={tmp_path}"]
        as_root = ["unshare", "--map-root-user"] if os.geteuid() else []  # --rootfs is a chroot
        done = subprocess.run(
            [*as_root, program(version, "kubeadm"), *phase], capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        assert "unknown field" not in done.stderr
        return {scheduler.MANIFEST: {"text": (tmp_path / scheduler.MANIFEST[1:]).read_text()}}

    stock = f"apiVersion: {api}\nkind: ClusterConfiguration\nkubernetesVersion: v{version}\nscheduler: {{}}\n"
    first = scheduler.patch(generated(stock), version, [GPUSHARE, ADMISSION], [])
    assert first.health_url == f"https://127.0.0.1:10259/{'livez' if minor(version) >= 32 else 'healthz'}"
    recorded = scheduler.record(stock, first)
    regenerated = {**generated(recorded), first.config.path: {"text": first.config.text}}
    second = scheduler.patch(regenerated, version, [GPUSHARE, ADMISSION], [])
    assert (second.config.changes, second.manifest.changes, second.flag) == ([], [], first.flag)
    assert scheduler.record(recorded, second) == recorded
