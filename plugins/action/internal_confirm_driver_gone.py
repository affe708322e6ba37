"""Fails if any of the driver is left."""

from ..plugin_utils.layers.nvidia_driver import confirm
from ..plugin_utils.run.action import HostAction, Result


class ActionModule(HostAction):
    def act(
        self,
    ) -> Result:
        confirm.gone(self.host_now())
        return {}
