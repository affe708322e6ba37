"""Runs the real ansible-playbook on a generated fleet, and tells what that cost the controller."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.bench.api_server import ApiServer
from tests.bench.figures import tree_mib
from tests.bench.generated_fleet import VARIABLES, Generated
from tests.scenarios.harness.fleet import Outcome
from tests.scenarios.harness.hosts import ROOT

_READING = {"gpufleet.k8s.gpu_node_facts": None, "register": "seen", "no_log": True}


@dataclass
class Cost(Outcome):
    seconds: float  # of processor time, with all the workers'
    mib: float
    requests: list

    @property
    def tasks(self):
        """Count those that were run or skipped for each host."""
        recap = re.findall(r"^(\S+) +: ok=(\d+) .* skipped=(\d+)", self.output, re.M)
        return {host: int(ok) + int(skipped) for host, ok, skipped in recap}


class RecordedFleet:
    def __init__(self, folder, size):
        self.folder, self.answers, generated = folder, folder / "answers", Generated(size)
        self.cluster, self.environment = ApiServer(generated), {}
        self.answers.mkdir()
        for name, answer in generated.answers.items():
            (self.answers / name).write_text(json.dumps(answer))
        self.hosts = {name: {"gpu_class": each} for name, each in generated.classes.items()}
        self.baseline = folder / "baseline.yml"
        self.baseline.write_text(
            json.dumps([{"hosts": "all", "gather_facts": False, "become": True, "tasks": [_READING]}])
        )

    def run(self, playbook, *arguments, **variables):
        shared = {**VARIABLES, "ansible_connection": "recorded", "ansible_python_interpreter": "/usr/bin/python3"}
        inventory, log = self.folder / "hosts.json", self.folder / "run.log"
        inventory.write_text(json.dumps({"kube_node": {"hosts": self.hosts, "vars": {**shared, **variables}}}))
        environment = {
            **os.environ,
            **self.environment,
            "RECORDED_ANSWERS": str(self.answers),
            "ANSIBLE_CONNECTION_PLUGINS": str(Path(__file__).with_name("connection")),
            "ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections"),
        }
        command = [sys.executable, "-m", "ansible", "playbook", "-i", inventory, playbook, *arguments]
        self.cluster.requests, peak = [], 0
        with log.open("w") as stream:
            streams = {"stdin": subprocess.DEVNULL, "stdout": stream, "stderr": stream}
            process = subprocess.Popen(command, cwd=ROOT, env=environment, **streams)
            while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
                peak = max(peak, tree_mib(process.pid))
                time.sleep(0.25)
        process.returncode, usage = os.waitstatus_to_exitcode(ended[1]), ended[2]
        return Cost(process.returncode, log.read_text(), usage.ru_utime + usage.ru_stime, peak, self.cluster.requests)

    def succeeds(self, *arguments, **variables):
        cost = self.run(*arguments, **variables)
        assert cost.code == 0, cost.output[-4000:]
        return cost


@contextlib.contextmanager
def recorded(size):
    with tempfile.TemporaryDirectory() as folder:
        fleet = RecordedFleet(Path(folder), size)
        with fleet.cluster.served() as fleet.environment:
            yield fleet
