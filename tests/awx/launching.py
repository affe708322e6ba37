"""Launches what was loaded through ansible-runner, with the files, arguments and environment that AWX would."""

import itertools
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import ansible_runner
import yaml

from tests.awx import rules
from tests.scenarios.harness.fleet import Outcome
from tests.scenarios.harness.hosts import checkout


class _Unsafe(yaml.SafeDumper):
    """AWX marks every text of a launch as not to be templated."""


_Unsafe.add_representer(str, lambda dumper, text: dumper.represent_scalar("!unsafe", text))


@dataclass
class Job(Outcome):
    artifacts: dict


class Launcher:
    """`machine` has the credential's username, ssh_key and become_password. `kubernetes` is what its own injects."""

    def __init__(self, awx, folder, machine):
        self.awx, self.folder, self.machine = awx, folder, machine
        self.kubernetes = {}
        self._numbers = itertools.count(1)

    def _inventory(self, private):
        listed = [sys.executable, "-m", "ansible", "inventory", "-i", self.folder / "hosts.ini", "--list", "--export"]
        data = subprocess.check_output(listed, text=True, stdin=subprocess.DEVNULL)
        script = private / "inventory/hosts"
        script.parent.mkdir()
        script.write_text(f"#! /usr/bin/env python3\nprint({data!r})\n")
        script.chmod(0o700)
        return str(script)

    def _run(self, template, extra, limit="", job_type="run", diff_mode=False):
        number = next(self._numbers)
        private = self.folder / f"job-{number:02}"
        checkout(private / "project")
        (private / "env").mkdir()
        (private / "env/extravars").write_text(yaml.dump({**extra, "awx_job_id": number}, Dumper=_Unsafe))
        flags = ["--check"] * (job_type == "check") + ["--diff"] * diff_mode + ["-l", limit] * bool(limit)
        flags += ["-u", self.machine["username"], "--ask-become-pass", f"--forks={template['forks']}"]
        environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "ANSIBLE_COLLECTIONS_PATH": str(private / "requirements_collections"),
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(self.folder / f"cp{number}"),
            "ANSIBLE_FORCE_COLOR": "False",
            "ANSIBLE_NOCOLOR": "True",
            **self.kubernetes,
        }
        runner = ansible_runner.run(
            private_data_dir=str(private),
            playbook=template["playbook"],
            inventory=self._inventory(private),
            cmdline=subprocess.list2cmdline(flags),
            ssh_key=self.machine["ssh_key"],
            passwords={r"BECOME password.*:\s*?$": self.machine["become_password"]},
            envvars=environment,
            suppress_env_files=True,
            quiet=True,
        )
        stats = [event["event_data"] for event in runner.events if event["event"] == "playbook_on_stats"]
        with runner.stdout as stream:
            return Job(runner.rc, stream.read(), stats[0]["artifact_data"] if stats else {})

    def template(self, name, limit="", job_type=None, **answers):
        template = self.awx.named(name)
        prompts = rules.prompts(template, {"limit": limit, "job_type": job_type})
        return self._run(template, rules.variables(template, answers), **prompts)

    def schedule(self, name):
        schedule = self.awx.named(name)
        template = self.awx.items[schedule["unified_job_template"]]
        return self._run(template, rules.variables(template, schedule["extra_data"]))

    def workflow(self, name, approve, limit="", **answers):
        """Return each node's job, as far as it got. `approve` is called with those so far."""
        workflow = self.awx.named(name)
        nodes = self.awx.all("workflow_job_template_node", workflow_job_template=workflow["id"])
        (node,) = [each for each in nodes if not any(each["id"] in o.get("success_nodes", []) for o in nodes)]
        own, jobs, artifacts = rules.variables(workflow, answers), {}, {}
        while node:
            template = self.awx.items[node["unified_job_template"]]
            if template["type"] == "job_template":
                extra = rules.variables(template, node.get("extra_data", {})) | artifacts | own
                prompts = rules.prompts(template, node | rules.prompts(workflow, {"limit": limit}))
                job = jobs[node["identifier"]] = self._run(template, extra, **prompts)
                artifacts |= json.loads(json.dumps(job.artifacts))
            succeeded = job.code == 0 if template["type"] == "job_template" else approve(jobs)
            node = succeeded and self.awx.items.get(next(iter(node.get("success_nodes", [])), None))
        return jobs
