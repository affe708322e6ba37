"""Finding the scheduler's files and its process."""

import os

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts import scheduler as facts
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.scheduler_policy import patch as scheduler

from tests.unit.layers.scheduler_policy import scheduler_shapes as shapes
from tests.unit.layers.scheduler_policy.scheduler_shapes import BARE, CONFIG, GPUSHARE, STOCK

STATIC, BOOT = "a" * 32, 1_700_000_000


def process(host, pid, *args, uid=STATIC, after=100):
    host.write("/proc/stat", f"cpu 1\nbtime {BOOT}\n")
    host.write(f"/proc/{pid}/stat", f"{pid} (a) b) S{' 0' * 18} {after * os.sysconf('SC_CLK_TCK')} 0")
    host.write(f"/proc/{pid}/cgroup", f"0::/kubepods.slice/kubepods-burstable-pod{uid}.slice/cri-containerd-1.scope\n")
    host.write(f"/proc/{pid}/cmdline", "".join(f"{word}\0" for word in args))


def test_a_worker_has_no_files(host):
    host.write(CONFIG, BARE)
    host.write("/etc/kubernetes/manifests/haproxy.yaml", "kind: Pod")
    assert facts.files(host.machine) == {}


@pytest.mark.parametrize(("text", "inside", "on_host"), shapes.MANIFESTS.values(), ids=shapes.MANIFESTS)
def test_the_file_that_the_controller_follows_is_read_and_no_credential(host, text, inside, on_host):
    host.write(scheduler.MANIFEST, text)
    host.write("/etc/kubernetes/scheduler.conf", "clusters: []\nusers: hunter2\n")
    host.write(on_host, BARE + "# theirs\n")
    files = facts.files(host.machine)
    done = scheduler.patch(files, "1.34.3", [GPUSHARE], [])
    assert (done.flag, "# theirs" in done.config.text) == (f"--config={inside}", True)
    assert files[on_host] == host.machine.user_file(on_host)
    assert "hunter2" not in str(files)


def test_only_what_kubelet_loads_counts_as_a_manifest(host):
    for name in ("kube-scheduler.yaml", "copy.bak", ".hidden", "old/kube-scheduler.yaml"):
        host.write(f"{facts.MANIFESTS}/{name}", STOCK)
    host.path(CONFIG).mkdir()
    files = facts.files(host.machine)
    assert set(files) == {scheduler.MANIFEST, f"{facts.MANIFESTS}/copy.bak", *scheduler.DEFAULT_PATHS.values()}
    assert (files[CONFIG], files[shapes.POLICY]["sha256"]) == ({"error": "it is not a plain file"}, "")


def test_policy_named_by_an_alpha_config_is_read(host):
    host.write(scheduler.MANIFEST, shapes.configured("--config=/config/a.yaml"))
    host.write("/srv/scheduler/a.yaml", "algorithmSource: {policy: {file: {path: /config/p.json}}}")
    host.write("/srv/scheduler/p.json", "{}")
    assert facts.files(host.machine)["/srv/scheduler/p.json"]["text"] == "{}"


def test_running_is_the_control_planes_own(host):
    host.path(f"/var/log/pods/kube-system_kube-scheduler-cp1_{STATIC}").mkdir()
    process(host, 1, "kube-scheduler", uid="0c1d2e3f_0000_4000_8000_000000000000", after=900)
    process(host, 2, "kube-scheduler", uid="b" * 32, after=900)
    process(host, 3, "vim", "kube-scheduler", after=900)
    assert facts.running(host.machine, []) is None
    process(host, 4, "/usr/local/bin/kube-scheduler", "--config", "/a", "--v=2")
    for path, written in (("/a", 100.9), ("/b", 102)):
        os.utime(host.write(path, ""), (0, BOOT + written))
    assert facts.running(host.machine, ["/a", "/b", "/missing"]) == {
        "pid": 4,
        "args": ["/usr/local/bin/kube-scheduler", "--config=/a", "--v=2"],
        "newer": ["/b"],
    }
