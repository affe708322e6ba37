"""Clears a Node of the machine that had its name."""

from ..plugin_utils.cluster import replacement
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName) -> Result:
        with self.cluster() as api:
            return {"changed": replacement.clear_node(api, node, closes=self.settings["gpu_class"] is not None)}
