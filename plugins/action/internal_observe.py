"""Reads one host's settings and state. Failures are returned as data, because the task runs under no_log."""

import time
from typing import Any

from ansible import release
from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ..plugin_utils import pythons, settings, spelling
from ..plugin_utils.action import FleetAction
from ..plugin_utils.errors import FleetError
from ..plugin_utils.values import Data, plain


class ActionModule(FleetAction):
    def act(self, args: Data) -> Data:
        values, problems = settings.read(self._variable)
        result = {"settings": values, "problems": problems, "local": self._connection.transport == "local"}
        result.update(task=self._task._uuid, time=time.time())
        result["misspelt"] = spelling.misspelt(self.task_vars, settings.options())
        result["passed_over"] = bool(args.get("only_class")) and values["class"] != args["only_class"]
        result["passed_over"] &= not any(problem.startswith("gpu_class ") for problem in problems)
        if result["passed_over"] and self.task_vars["inventory_hostname"] not in self.state.control_planes:
            return result
        # Its modules share one process, which keeps their lock on the host and dies with the controller.
        if any("mitogen" in each.__module__ for each in type(self._connection).__mro__):
            return {**result, "error": "Mitogen is not supported.", "advice": "Give the play strategy: linear."}
        try:
            result.update(self.observe(values, keys=bool(args.get("keys"))))
        except AnsibleConnectionFailure as error:
            result["lost"] = str(error).strip()
        except (FleetError, AnsibleError) as error:
            listing = self._low_level_execute_command(pythons.SURVEY, sudoable=False)["stdout"]
            result.update(error=str(error).strip(), advice=pythons.advice(release.__version__, listing, str(error)))
        else:
            # A class's playbook takes in a control plane of another class only to create the cluster.
            result["passed_over"] &= result["facts"]["kubelet"]["joined"]
        if self._task.delegate_to:
            result.pop("ansible_facts", None)
        return result

    def _variable(self, name: str) -> Any:
        try:
            if self._task.delegate_to:
                return plain(self.task_vars["hostvars"][self.subject].get(name))
            return plain(self._templar.template(self.task_vars.get(name)))
        except AnsibleError as error:
            raise FleetError(f"can't be evaluated: {error}", "Correct its expression.") from None
