"""Reads one host's settings and state.

Failures are returned as data, because the task runs under no_log.
"""

import re
import time
from typing import Annotated, Any

from ansible import release
from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ..plugin_utils.model import specs
from ..plugin_utils.model.errors import FleetError
from ..plugin_utils.model.plan import Observation
from ..plugin_utils.model.values import plain
from ..plugin_utils.run import jobs, pythons, settings, spelling
from ..plugin_utils.run.action import HostAction, Playbook

# Ansible imports this file once, and then forks for each host.
_VARIABLES = specs.options()
_TEMPLATE = re.compile("[{]|^#jinja2:")  # asking the templar about each setting would slow a large run


class ActionModule(HostAction):
    def act(
        self,
        job: Playbook = "",
        only_class: Annotated[str, "The class whose playbook this is, if it is one."] = "",
        keys: Annotated[bool, "Whether to read the cluster's keys too."] = False,
    ) -> Observation:
        values, problems = settings.read(self._variable)
        mistyped = any(problem.startswith("gpu_class ") for problem in problems)
        is_spared = job in ("renew_certificates", "kubeconfig") and self.subject not in self.state.control_planes
        result: Observation = {
            "settings": values,
            "problems": problems,
            "misspelt": spelling.misspelt(self.task_vars, _VARIABLES),
            "passed_over": (only_class not in ("", values["gpu_class"]) and not mistyped) or is_spared,
            "local": self._connection.transport == "local",
            "task": self._task._uuid,
            "time": time.time(),
        }
        if result["passed_over"] and self.task_vars["inventory_hostname"] not in self.state.control_planes:
            return result
        # Its modules share one process, which keeps their lock on the host and dies with the controller.
        if any("mitogen" in each.__module__ for each in type(self._connection).__mro__):
            return {**result, "error": "Mitogen is not supported.", "advice": "Give the play strategy: linear."}
        asked = dict.fromkeys(jobs.ALL[job].asks if job in jobs.ALL else (), True)
        try:
            result.update(self.observe(values, None, job == "status", keys=keys, **asked))
        except AnsibleConnectionFailure as error:
            result["lost"] = self._why_lost(error)
        except (FleetError, AnsibleError) as error:
            listing = self._low_level_execute_command(pythons.LIST_PYTHONS, sudoable=False)["stdout"]
            result.update(
                {"error": str(error).strip(), "advice": pythons.advice(release.__version__, listing, str(error))}
            )
        else:
            # A class's playbook takes in a control plane of another class only to create the cluster.
            result["passed_over"] &= result["facts"]["kubelet"]["joined"]
        if self._task.delegate_to:
            result.pop("ansible_facts", None)
        return result

    def _why_lost(self, error: AnsibleConnectionFailure) -> str:
        """Ansible withholds SSH's own message from a call that may print secrets, so ask with one that prints none."""
        if "censored" in str(error):
            self._connection._play_context.no_log = False
            try:
                self._low_level_execute_command("true", sudoable=False)
            except AnsibleConnectionFailure as again:
                error = again
        return str(error).strip()

    def _variable(self, name: str) -> Any:
        try:
            if self._task.delegate_to:
                return self.state.variable(self.subject, name)
            value = self.task_vars.get(name)
            is_literal = isinstance(value, int | None) or (isinstance(value, str) and not _TEMPLATE.search(value))
            return plain(value if is_literal else self._templar.template(value))
        except AnsibleError as error:
            raise FleetError(f"can't be evaluated: {error}", "Correct its expression.") from None
