"""Fails unless the host runs the planned kernel, and no other driver has a card."""

from ..plugin_utils.layers.nvidia_driver import confirm
from ..plugin_utils.model.roles import DriverPlan
from ..plugin_utils.run.action import HostAction, Result


class ActionModule(HostAction):
    def act(self, plan: DriverPlan) -> Result:
        confirm.cards_free(self.host_now(), plan)
        return {}
