"""Measures runs of the playbooks on the lab."""

import contextlib
import json
import re
import tempfile
import time
from pathlib import Path

from tests.scenarios.harness.cluster import kubectl
from tests.scenarios.harness.fleet import Fleet
from tests.scenarios.harness.hosts import eventually, lab, shell, started

# A kubeadm admin's requests, and no component's, fall under this schema.
_REQUESTS = re.compile(r'^apiserver_flowcontrol_dispatched_requests_total{flow_schema="global-default".*} (\d+)', re.M)


@contextlib.contextmanager
def bare(*hosts):
    with started(*hosts), tempfile.TemporaryDirectory() as folder:
        yield Fleet(Path(folder))


def _requests():
    return sum(map(int, _REQUESTS.findall(kubectl("get", "--raw", "/metrics"))))


def measure(samples, fleet, *arguments, **keywords):
    """Add a run's seconds and API requests to `samples`, and return its outcome."""
    idle, before = _requests(), _requests()
    start = time.perf_counter()
    outcome = fleet.succeeds(*arguments, **keywords)
    samples["s"].append(time.perf_counter() - start)
    samples["requests"].append(_requests() - before - (before - idle))
    print(" ", Path(keywords.get("playbook", "site")).stem, *arguments, f"{samples['s'][-1]:.1f} s", flush=True)
    return outcome


def converged(samples, fleet, **keywords):
    assert not any(measure(samples, fleet, **keywords).changed.values())


def gathering_facts(samples, fleet):
    """Measure a play that does nothing else: what Ansible and the machine cost, whoever wrote the playbook."""
    empty = fleet.folder / "empty.yml"
    empty.write_text(json.dumps([{"hosts": "all", "become": True, "gather_facts": True}]))
    converged(samples, fleet, playbook=str(empty))


def cordons(nodes, job):
    """Call `job`, and return how long each node was cordoned, as a watch on the API saw it."""
    unit, template = f"cordon-{time.monotonic_ns()}", r'jsonpath={.metadata.name}={.spec.unschedulable}{"\n"}'
    watch = ["kubectl", "--kubeconfig=/etc/kubernetes/admin.conf", "get", "nodes", "--watch", "-o", template]
    lab("exec", "cp1", "systemd-run", f"--unit={unit}", *watch)
    log = f"journalctl --sync; journalctl _SYSTEMD_UNIT={unit}.service -o json"
    eventually(lambda: shell("cp1", log))
    job()
    time.sleep(1)  # for the watch to be told of the job's last change
    lines = shell("cp1", f"systemctl stop {unit}; {log}").splitlines()
    seen = [(int(each["__MONOTONIC_TIMESTAMP"]) / 1e6, each["MESSAGE"]) for each in map(json.loads, lines)]
    closed = {node: min(moment for moment, text in seen if text == f"{node}=true") for node in nodes}
    return [
        min(moment for moment, text in seen if moment > since and text == f"{node}=") - since
        for node, since in closed.items()
    ]
