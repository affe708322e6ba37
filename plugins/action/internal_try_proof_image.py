"""Runs the proof's image with no card, so that one which can't be had costs no node its service."""

from ..plugin_utils.layers.verify import apply
from ..plugin_utils.run.action import HostAction, NodeName, Result


class ActionModule(HostAction):
    def act(self, node: NodeName) -> Result:
        with self.cluster() as api:
            apply.try_image(self, api, node)
        return {}
