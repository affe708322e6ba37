"""Splits the cards as the settings of the host's class say."""

from ..plugin_utils.layers.node_class import apply
from ..plugin_utils.run.action import HostAction, Result


class ActionModule(HostAction):
    def act(
        self,
    ) -> Result:
        return {"changed": apply.split(self)}
