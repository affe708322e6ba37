"""Gives a node the labels and taints of its class."""

from typing import Annotated

from ..plugin_utils.cluster import plugins
from ..plugin_utils.model.roles import NodePlan
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName, plan: NodePlan, unproven: Annotated[bool, "Whether a proof is to follow."]) -> Result:
        with self.cluster() as api:
            return {"changed": plugins.mark(api, node, plan["labels"], plan["taints"], unproven)}
