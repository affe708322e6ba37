"""Deletes a Node, and what we changed in other DaemonSets for its sake."""

from ..plugin_utils.cluster import exclusions
from ..plugin_utils.kube import marks
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName) -> Result:
        with self.cluster() as api:
            for label in (marks.PARKED_LABEL, marks.TAKEN_LABEL):
                exclusions.let_back(api, node, label)
            api.delete(f"/api/v1/nodes/{node}")
            return {"changed": True}
