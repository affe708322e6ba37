"""Returns a host's plan, after checking that the packages and files in it can be had."""

from pathlib import Path
from typing import Annotated, cast

from ansible.errors import AnsibleError

from ..plugin_utils.layers.common import draft
from ..plugin_utils.layers.preflight import apply
from ..plugin_utils.model.errors import FleetError
from ..plugin_utils.model.plan import HostPlan
from ..plugin_utils.run.action import HostAction, Playbook


class Checked(HostPlan, total=False):
    changed: bool


class ActionModule(HostAction):
    def act(
        self, plan: Annotated[HostPlan, "The host's plan. It is empty if the run has none for it."], job: Playbook = ""
    ) -> Checked:
        seen = self.seen
        if not seen["passed_over"] and "lost" in seen and not (plan and job == "remove_node"):
            return cast(Checked, {"unreachable": True, "msg": seen["lost"]})
        plan = plan or draft.idle(self.subject)
        if seen["passed_over"] and not plan["node"]:
            return {**plan}
        plan["refusals"] = seen["problems"] + plan["refusals"]
        if "error" in seen:
            unread = FleetError(f"The host can't be read: {seen['error']}", seen["advice"])
            if job == "health":  # which must go on to close the other hosts' nodes
                raise unread
            plan["refusals"].append(str(unread))
        try:
            apply.check_needs(self, plan, self._locate, self._task.check_mode)
        except FleetError as error:
            plan["refusals"].append(str(error))
        return {**plan, "changed": bool(self._task.check_mode and plan["steps"])}

    def _locate(self, name: str) -> Path:
        """A relative path is looked for where Ansible looks for files, then in the working directory."""
        try:
            return Path(self._find_needle("files", name))
        except AnsibleError:
            return Path(name).expanduser().absolute()
