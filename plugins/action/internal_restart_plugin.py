"""Restarts a node's device plugin, which then counts the cards anew."""

from typing import Annotated

from ..plugin_utils.cluster import plugins
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName, daemon_sets: Annotated[list[str], "Their names, with the plugin's first."]) -> Result:
        with self.cluster() as api:
            return {"changed": plugins.restart(api, node, daemon_sets[0])}
