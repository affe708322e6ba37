"""Plans and reports on a generated fleet as the actions do, in a process of its own, whose memory is then its peak."""

import json
import os
import subprocess
import sys
import time

from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common.draft import LAYERS
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report import plan as report
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status import render
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import planning
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import status as collect
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run.state import WORKERS, Run

from tests.bench.figures import Figure, peak_mib


def run_of(observations):
    names = list(observations)
    hostvars = {name: {"__gpu_seen": seen} for name, seen in observations.items()}
    return Run({"groups": {WORKERS: names}, "ansible_play_batch": names, "hostvars": hostvars, **hostvars[names[0]]})


def work(observations):
    """site.yml's plan, and then status in its three forms, which plans once more."""
    names = list(observations)
    planned = planning.plan(run_of(observations), list(LAYERS))
    assert not (refusals := report.refusals(planned["refusals"], planned["hosts"])), refusals[:2000]
    assert f"Nothing to do on {len(names)} hosts" in (text := report.render(planned["hosts"], diff=False)), text[:2000]
    status = collect.collect(run_of(observations))
    assert [node["state"] for node in status["nodes"]] == ["ok"] * len(names), status["nodes"][0]
    return render.text(status), json.dumps(status, indent=2), render.html(status)


def _sample(size, repeats):
    from tests.bench.generated_fleet import Generated  # which the measured process must not hold

    fleet = Generated(size)
    observations = json.dumps(fleet.observations)
    with fleet.served() as environment:
        command, env = [sys.executable, "-m", "tests.bench.planning"], {**os.environ, **environment}
        outputs = [subprocess.check_output(command, input=observations, text=True, env=env) for __ in range(repeats)]
    return zip(*map(json.loads, outputs), strict=True)


def figures(repeats):
    (seconds, memory), (base_seconds, base_memory) = _sample(1000, repeats), _sample(100, repeats)
    job = "Plan and report, 1,000 nodes against 100"
    yield Figure(job, "s", seconds, base_seconds, ratio=12, limit=10)
    yield Figure("  peak memory", "MiB", memory, base_memory, ratio=12, limit=1024)


if __name__ == "__main__":
    given = json.load(sys.stdin)
    start = time.perf_counter()
    work(given)
    print(json.dumps([time.perf_counter() - start, peak_mib(os.getpid())]))
