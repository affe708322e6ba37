"""Notes on a Node that a repair is about to be tried."""

from ..plugin_utils.cluster.patching import patch_node
from ..plugin_utils.kube import quarantine
from ..plugin_utils.model.roles import Repair
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName, repair: Repair) -> Result:
        with self.cluster() as api:
            return {"changed": patch_node(api, node, lambda live: quarantine.repair_patch(live, repair))}
