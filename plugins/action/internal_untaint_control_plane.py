"""Lets a control plane take workloads."""

from ..plugin_utils.cluster.patching import patch_node
from ..plugin_utils.kube import marks
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName) -> Result:
        with self.cluster() as api:
            return {"changed": patch_node(api, node, marks.control_plane_untaint_patch)}
