"""Keeps other plugins off a node, and waits until they have gone."""

from typing import Annotated

from ..plugin_utils.cluster import exclusions
from ..plugin_utils.cluster.patching import patch_node
from ..plugin_utils.kube import marks
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(
        self, node: NodeName, daemon_sets: Annotated[list[str], "The paths of their DaemonSets in the API."]
    ) -> Result:
        with self.cluster() as api:
            patch_node(api, node, marks.taint_patch)
            exclusions.keep_off(api, node, daemon_sets, marks.TAKEN_LABEL)
            return {"changed": True}
