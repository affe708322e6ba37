"""Saves a snapshot of etcd on the control plane, and says where."""

from typing import Annotated

from ..plugin_utils.layers.common.session import Answer
from ..plugin_utils.layers.kubeadm import apply
from ..plugin_utils.run.action import HostAction


class ActionModule(HostAction):
    def act(self, version: Annotated[str, "The cluster's, for the file's name."]) -> Answer:
        return apply.save_snapshot(self, version)
