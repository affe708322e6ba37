"""Measures runs of the playbooks on the lab."""

import contextlib
import json
import re
import tempfile
import time
from pathlib import Path

from tests.bench.figures import peak_mib
from tests.scenarios.harness import Fleet, kubectl, lab, shell

# A kubeadm admin's requests, and no component's, fall under this schema.
_REQUESTS = re.compile(r'^apiserver_flowcontrol_dispatched_requests_total{flow_schema="global-default".*} (\d+)', re.M)


@contextlib.contextmanager
def bare(*hosts):
    lab("down")
    lab("up", *hosts)
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield Fleet(Path(folder))
    finally:
        lab("down")


def _requests():
    return sum(map(int, _REQUESTS.findall(kubectl("get", "--raw", "/metrics"))))


def measure(samples, fleet, *arguments, **keywords):
    """Add a run's seconds, peak memory and API requests to `samples`, and return its outcome."""
    idle, before = _requests(), _requests()
    start, peak = time.perf_counter(), 0
    process, wait = fleet.start(*arguments, **keywords)
    while process.poll() is None:
        peak = max(peak, peak_mib(process.pid))
        time.sleep(0.05)
    samples["s"].append(time.perf_counter() - start)
    samples["MiB"].append(peak)
    samples["requests"].append(_requests() - before - (before - idle))
    outcome = wait()
    assert outcome.code == 0, outcome.output[-4000:]
    return outcome


def converged(samples, fleet, **keywords):
    assert not any(measure(samples, fleet, **keywords).changed.values())


def seconds_cordoned(node, job):
    """Call `job`, and time the node's cordon as a watch on the API saw it, by the times in the journal."""
    unit, template = f"cordon-{time.monotonic_ns()}", r'jsonpath=cordoned={.spec.unschedulable}{"\n"}'
    watch = ["kubectl", "--kubeconfig=/etc/kubernetes/admin.conf", "get", "node", node, "--watch", "-o", template]
    lab("exec", "cp1", "systemd-run", f"--unit={unit}", *watch)
    job()
    log = shell("cp1", f"systemctl stop {unit}; journalctl --sync; journalctl _SYSTEMD_UNIT={unit}.service -o json")
    seen = [(int(each["__MONOTONIC_TIMESTAMP"]), each["MESSAGE"]) for each in map(json.loads, log.splitlines())]
    closed = min(moment for moment, text in seen if text == "cordoned=true")
    return (min(moment for moment, text in seen if moment > closed and text == "cordoned=") - closed) / 1e6
