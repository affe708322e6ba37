"""Puts a node back in service as one without a class."""

from ..plugin_utils.cluster import service
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName) -> Result:
        with self.cluster() as api:
            service.restore_labels(api, node)
            service.put_back(api, node, ends_maintenance=True)
            return {"changed": True}
