"""Replaces those of a node's plugin pods that are out of date."""

from typing import Annotated

from ..plugin_utils.cluster import plugins
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName, daemon_sets: Annotated[list[str], "The names of the plugin's DaemonSets."]) -> Result:
        with self.cluster() as api:
            return {"changed": plugins.replace_stale(api, node, daemon_sets)}
