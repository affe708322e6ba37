"""Gives a node its class label again, which starts the plugin."""

from ..plugin_utils.cluster import plugins
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName) -> Result:
        with self.cluster() as api:
            return {"changed": plugins.unpark(api, node)}
