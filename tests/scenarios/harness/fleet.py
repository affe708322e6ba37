"""Runs the real playbooks from outside, as an operator would."""

import itertools
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass

import yaml

from tests.scenarios.harness.hosts import LAB_VARIABLES, ROOT, assert_same, fingerprint

COMPUTED = "a pod that asked for a GPU computed the right answer"
SABOTEUR = {"ANSIBLE_CALLBACK_PLUGINS": str(ROOT / "tests/scenarios/callbacks")}


@dataclass
class Outcome:
    code: int
    output: str

    def says(self, *phrases):
        text = " ".join(self.output.split())
        for phrase in phrases:
            assert phrase in text, f"{phrase!r} is not in:\n{self.output[-6000:]}"
        return self

    @property
    def changed(self):
        return {host: int(count) for host, count in re.findall(r"^(\S+) +: ok=\d+ +changed=(\d+)", self.output, re.M)}


class Fleet:
    """An inventory of lab hosts, and the runs on it."""

    def __init__(self, folder):
        self.folder = folder
        self.python = sys.executable
        self.default_playbook = "site.yml"
        self.cwd, self.environment = ROOT, {"ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections")}
        self._numbers = itertools.count(1)
        (folder / "group_vars").symlink_to(LAB_VARIABLES)

    def inventory(self, control_planes, *nodes):
        text = "\n".join(["[kube_control_plane]", control_planes, "[kube_node]", *nodes, ""])
        (self.folder / "hosts.ini").write_text(text)
        return self

    def servers(self, *hosts):
        """Have host.yml run on these, which are in no group."""
        (self.folder / "hosts.ini").write_text("\n".join([*hosts, ""]))
        self.default_playbook = "playbooks/host.yml"
        return self

    def start(self, *arguments, playbook=None, env=None, **variables):
        """Start a run, and return it with the function that waits for its outcome."""
        playbook = f"playbooks/{playbook}.yml" if str(playbook).isidentifier() and playbook else playbook
        command = [self.python, "-m", "ansible", "playbook", "-i", self.folder / "hosts.ini"]
        environment = {**os.environ, **self.environment, **(env or {})}
        variables = {"gpu_containerd_source": "distribution", **variables}  # molecule has containerd 2, and these 1.6
        log = self.folder / f"run-{next(self._numbers):03}.log"
        with log.open("w") as stream:
            process = subprocess.Popen(
                [*command, playbook or self.default_playbook, *arguments, "-e", json.dumps(variables)],
                cwd=self.cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=subprocess.STDOUT,
            )
        return process, lambda: Outcome(process.wait(), log.read_text())

    def run(self, *arguments, **keywords):
        return self.start(*arguments, **keywords)[1]()

    def status(self, *arguments, **keywords):
        """Return the outcome of status.yml, and its nodes by name."""
        path = self.folder / "status.json"
        outcome = self.succeeds(*arguments, playbook="status", gpu_status_json=str(path), **keywords)
        return outcome, {node["name"]: node for node in json.loads(path.read_text())["nodes"]}

    def succeeds(self, *arguments, **keywords):
        outcome = self.run(*arguments, **keywords)
        assert outcome.code == 0, outcome.output[-6000:]
        return outcome

    def fails(self, *arguments, **keywords):
        outcome = self.run(*arguments, **keywords)
        assert outcome.code != 0, outcome.output[-6000:]
        return outcome

    def refuses(self, hosts, *arguments, **keywords):
        """Run, and check that the run stopped with none of these hosts changed."""
        before = fingerprint(*hosts)
        outcome = self.fails(*arguments, **keywords)
        assert_same(before)
        assert "--check" in arguments or not any(outcome.changed.values())
        return outcome

    def changes_nothing(self, hosts, *arguments, **keywords):
        before = fingerprint(*hosts)
        outcome = self.succeeds(*arguments, **keywords)
        assert_same(before)
        assert "--check" in arguments or not any(outcome.changed.values()), outcome.output[-6000:]
        return outcome

    def playbook(self, hosts, *roles):
        path = self.folder / "own.yml"
        path.write_text(yaml.safe_dump([{"hosts": hosts, "become": True, "gather_facts": False, "roles": list(roles)}]))
        return path
