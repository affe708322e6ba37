"""Gives a node the labels and taints that it had before us, and lets its earlier plugin back."""

from ..plugin_utils.cluster import service
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName) -> Result:
        with self.cluster() as api:
            return {"changed": service.restore_labels(api, node)}
