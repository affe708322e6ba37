"""Refuses a run that would match no host."""

from typing import Annotated

from ..plugin_utils.run import inventory
from ..plugin_utils.run.action import ControllerAction, Playbook, Result


class ActionModule(ControllerAction):
    def act(
        self,
        job: Playbook = "",
        any_group: Annotated[bool, "Whether hosts outside the cluster's groups will do."] = False,
    ) -> Result:
        (inventory.require_any_host if any_group else inventory.require_cluster_hosts)(self.state)
        return {}
