"""Fails unless each kernel has the planned module."""

from ..plugin_utils.layers.nvidia_driver import confirm
from ..plugin_utils.model.roles import DriverPlan
from ..plugin_utils.run.action import HostAction, Result


class ActionModule(HostAction):
    def act(self, plan: DriverPlan) -> Result:
        confirm.built(self.host_now(), plan)
        return {}
