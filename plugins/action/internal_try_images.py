"""Has a node pull the images of a new release, so that one which can't be had stops the upgrade before it begins."""

from typing import Annotated

from ..plugin_utils.layers.kubeadm import apply
from ..plugin_utils.run.action import HostAction, NodeName, Result


class ActionModule(HostAction):
    def act(self, node: NodeName, images: Annotated[list[str], "Their whole names."]) -> Result:
        with self.cluster() as api:
            apply.try_images(self, api, node, images)
        return {}
