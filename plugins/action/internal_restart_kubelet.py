"""Restarts kubelet, and waits until its Node reports the version that is installed."""

from typing import Annotated

from ..plugin_utils.layers.common.session import Answer
from ..plugin_utils.layers.kubeadm import apply
from ..plugin_utils.run.action import HostAction, NodeName


class ActionModule(HostAction):
    def act(self, node: NodeName, version: Annotated[str, "That version."]) -> Answer:
        with self.cluster() as api:
            return apply.restart_kubelet(self, api, node, version)
