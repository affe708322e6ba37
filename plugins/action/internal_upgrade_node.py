"""Runs kubeadm upgrade, and has it keep the settings in which the host's kubelet differs from the others."""

from ..plugin_utils.layers.common.session import Answer
from ..plugin_utils.layers.kubeadm import apply
from ..plugin_utils.model.roles import KubeadmPlan
from ..plugin_utils.run.action import HostAction


class ActionModule(HostAction):
    def act(self, plan: KubeadmPlan) -> Answer:
        with self.cluster() as api:
            return apply.upgrade(self, api, plan, self.seen["secrets"]["kubelet_config"])
