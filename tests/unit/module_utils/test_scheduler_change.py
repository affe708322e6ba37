"""Changing the scheduler's files under a kubelet that acts each time the code sleeps."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import scheduler
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import HostError

from lab import conda
from tests.unit.layers.scheduler_policy.scheduler_shapes import CONFIG
from tests.unit.module_utils.local_server import certificate, serving
from tests.unit.module_utils.test_scheduler_facts import process

MANIFEST, FLAG = "/etc/kubernetes/manifests/kube-scheduler.yaml", f"--config={CONFIG}"
CRASH = '2026-01-01T00:00:00Z stderr F E0101 bad config {"keyData":"hunter2"}\n2026 stderr F goroutine 1 [running]:\n'


class Kubelet:
    """Here a manifest is the scheduler's one flag, and a config says how the scheduler behaves."""

    def __init__(self, host):
        self.host, self.now, self.pid, self.loaded, self.config = host, 0, 0, None, ""
        self.stopped = self.broken = False

    def sleep(self, seconds):
        self.now += seconds
        manifest = self.host.machine.read(MANIFEST)
        if self.stopped or (manifest == self.loaded and self.config not in ("crash", "flap")):
            return
        shutil.rmtree(self.host.path(f"/proc/{self.pid}"), ignore_errors=True)
        self.config = "crash" if self.broken and self.pid else self.host.machine.read(CONFIG)
        self.pid, self.loaded, uid = self.pid + 1, manifest, f"{len(manifest):032}"
        log = f"/var/log/pods/kube-system_kube-scheduler-cp1_{uid}/kube-scheduler/{self.pid}.log"
        if self.config != "crash" or self.now % 10 < 2:
            self.host.write(log, CRASH if self.config == "crash" else "")
        if self.config != "crash":
            process(self.host, self.pid, "kube-scheduler", manifest, uid=uid)

    def change(self, config, manifest=FLAG, extenders=(), observed=None):
        files = [
            {"path": path, "content": text, "observed_sha256": observed or self.host.machine.user_file(path)["sha256"]}
            for path, text in ((CONFIG, config), (MANIFEST, manifest))
        ]
        return scheduler.change(self.host.machine, files, list(extenders), scheduler.Scheduler(FLAG, self.url, 20))


@pytest.fixture
def kubelet(host, monkeypatch):
    kubelet = Kubelet(host)
    monkeypatch.setattr(scheduler, "time", SimpleNamespace(sleep=kubelet.sleep, monotonic=lambda: kubelet.now))
    os.utime(host.write(MANIFEST, "--v=1"), (1, 1))
    kubelet.sleep(0)
    with serving(lambda *_: (500 if kubelet.config == "unwell" else 200, "")) as kubelet.url:
        yield kubelet


def assert_as_before(host):
    assert (host.machine.read(MANIFEST), host.path(MANIFEST).stat().st_mtime) == ("--v=1", 1)
    assert list(host.path(MANIFEST).parent.iterdir()) == [host.path(MANIFEST)]
    assert not host.path(CONFIG).exists()


def test_change_waits_for_a_new_scheduler_and_backs_up_out_of_kubelets_sight(host, kubelet):
    backup = Path(kubelet.change("good")["backups"][MANIFEST])
    assert (kubelet.pid, kubelet.config, kubelet.now >= 5) == (2, "good", True)
    assert (backup.read_text(), backup.parents[1]) == ("--v=1", host.path("/var/lib/gpufleet/backups"))
    assert list(host.path(MANIFEST).parent.iterdir()) == [host.path(MANIFEST)]
    assert kubelet.change("good") == {"changed": False}


@pytest.mark.parametrize(
    ("config", "manifest", "cause"),
    [
        ("unwell", FLAG, "gives HTTP 500"),
        ("flap", FLAG, "keeps restarting"),
        ("good", "--v=22", "runs without --config"),
    ],
)
def test_failure_restores_both_files(host, kubelet, config, manifest, cause):
    with pytest.raises(HostError, match=f"{cause}.*it is running as before"):
        kubelet.change(config, manifest)
    assert_as_before(host)
    assert kubelet.loaded == "--v=1"


def test_crash_loop_is_given_up_early_with_its_log(host, kubelet):
    with pytest.raises(HostError, match=r"keeps exiting.*running as before\.\nE0101 bad config") as caught:
        kubelet.change("crash")
    assert_as_before(host)
    assert kubelet.now < 15
    assert "hunter2" not in str(caught.value)
    assert "goroutine" not in str(caught.value)


def test_old_scheduler_is_not_taken_for_the_new(host, kubelet):
    kubelet.stopped = True
    with pytest.raises(HostError, match=r"kubelet did not restart it.*running as before"):
        kubelet.change("good")
    assert_as_before(host)


def test_old_scheduler_that_stays_away_is_told_truthfully(kubelet):
    kubelet.broken = True
    with pytest.raises(HostError, match="did NOT come back"):
        kubelet.change("good")
    with pytest.raises(HostError, match="was not running before either"):
        kubelet.change("good")


def test_existing_config_is_restored(host, kubelet):
    kubelet.change("good")
    with pytest.raises(HostError, match="keeps exiting"):
        kubelet.change("crash", "--v=333")
    assert (host.machine.read(CONFIG), kubelet.config, kubelet.loaded) == ("good", "good", FLAG)


def test_files_changed_meanwhile_are_left_alone(host, kubelet):
    with pytest.raises(HostError, match="changed while"):
        kubelet.change("good", observed=host.machine.user_file(MANIFEST)["sha256"])
    assert_as_before(host)


def test_config_is_taken_back_if_the_manifest_cannot_be_written(host, kubelet, monkeypatch):
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda old, new: replace(old, f"{new}/a" if new.endswith(MANIFEST) else new))
    with pytest.raises(OSError, match="gpufleet"):
        kubelet.change("good")
    assert_as_before(host)


@pytest.mark.parametrize("status", [401, 403, 404, 502, 503, 504])
def test_nothing_is_written_without_an_answer(host, kubelet, status):
    with serving(lambda *_: (status, "")) as url, pytest.raises(HostError, match=f"HTTP {status}. Nothing was written"):
        kubelet.change("good", extenders=[{"urlPrefix": url, "filterVerb": "filter"}])
    assert_as_before(host)


def test_extender_is_awaited_and_asked_through_no_proxy(kubelet, monkeypatch):
    asked = []
    monkeypatch.setenv("http_proxy", kubelet.url)
    with serving(lambda path, body: asked.append(path) or (503 if len(asked) < 3 else 500, "")) as url:
        assert kubelet.change("good", extenders=[{"urlPrefix": f"{url}/a/", "filterVerb": "filter"}])["changed"]
    assert asked == ["/a/filter"] * 3
    with pytest.raises(HostError, match="Connection refused"):
        kubelet.change("good", extenders=[{"urlPrefix": url}])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, ""),
        ({"caFile": "", "serverName": ""}, ""),
        ({"serverName": "other"}, "certificate verify failed"),
        ({"certFile": ""}, "does not answer"),
        ({"keyFile": "/missing"}, "TLS files that can't be used.*/missing"),
    ],
)
def test_extender_is_asked_with_its_tls_files(host, kubelet, fields, cause):
    tls = certificate(host.root)
    on_host = {key: value.removeprefix(str(host.root)) for key, value in {**tls, **fields}.items()}
    with serving(lambda *_: (400, ""), tls) as url:
        extenders = [{"urlPrefix": url, "enableHTTPS": True, "tlsConfig": on_host}]
        if cause:
            with pytest.raises(HostError, match=cause):
                kubelet.change("good", extenders=extenders)
        else:
            assert kubelet.change("good", extenders=extenders)["changed"]


ON_PYTHON36 = """
import json, sys
from plugins.module_utils import machine, scheduler
root, url, files, extenders = json.load(sys.stdin)
host = machine.Machine(root)
print(sorted(scheduler.facts.files(host)))
scheduler.change(host, files, extenders, scheduler.Scheduler("", url, 0.2, 0.1))
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="HOST CODE IS NOT CHECKED ON PYTHON 3.6: needs x86-64")
def test_on_python36(host, kubelet):
    tls = certificate(host.root)
    on_host = {key: value.removeprefix(str(host.root)) for key, value in tls.items()}
    files = [{"path": CONFIG, "content": "caf\u00e9", "observed_sha256": ""}]
    python = conda.install(["python==3.6.15"], "python36") / "bin/python"
    with serving(lambda *_: (400, ""), tls) as url:
        given = json.dumps([str(host.root), kubelet.url, files, [{"urlPrefix": url, "tlsConfig": on_host}]])
        done = subprocess.run(
            [python, "-B", "-c", ON_PYTHON36],
            cwd=Path(__file__).resolve().parents[3],
            env={"LC_ALL": "C"},
            input=given,
            capture_output=True,
            text=True,
            check=False,
        )
    assert MANIFEST in done.stdout
    assert "kubelet did not restart it after 0.2 s. The old files are back, and it is running as before" in done.stderr
    assert_as_before(host)
