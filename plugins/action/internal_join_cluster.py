"""Joins the cluster, with a token that is deleted afterwards."""

from ..plugin_utils.layers.common.session import Answer
from ..plugin_utils.layers.kubeadm import apply
from ..plugin_utils.model.roles import KubeadmPlan
from ..plugin_utils.run.action import HostAction


class ActionModule(HostAction):
    def act(self, plan: KubeadmPlan) -> Answer:
        with self.cluster() as api:
            return apply.join(self, api, plan, self.state.key_source)
