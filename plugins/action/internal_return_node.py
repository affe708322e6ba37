"""Puts a node back in service as one without a class."""

from typing import Annotated

from ..plugin_utils.cluster import quarantine, service
from ..plugin_utils.cluster.patching import patch_node
from ..plugin_utils.kube import marks
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName, cordoned: Annotated[bool, "Whether it stays cordoned."] = False) -> Result:
        with self.cluster() as api:
            if cordoned:
                patch_node(api, node, marks.hand_over_cordon_patch)
            quarantine.forget(api, node)
            service.restore_labels(api, node)
            service.put_back(api, node, ends_maintenance=True)
            return {"changed": True}
