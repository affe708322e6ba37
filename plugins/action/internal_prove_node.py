"""Waits for a node to serve, proves it where the plan says so, and only then lets workloads on."""

from typing import Annotated

from ..plugin_utils.layers.verify import apply
from ..plugin_utils.layers.verify.apply import Proven
from ..plugin_utils.model.roles import KubeadmStep, VerifyPlan
from ..plugin_utils.run.action import HostAction, NodeName


class ActionModule(HostAction):
    def act(
        self,
        node: NodeName,
        plan: VerifyPlan,
        kubeadm_steps: Annotated[list[KubeadmStep], "What the role kubeadm has done to the host."],
        ends_maintenance: Annotated[bool, "Whether a node in maintenance comes back."],
    ) -> Proven:
        with self.cluster() as api:
            return apply.prove_node(self, api, node, plan, kubeadm_steps, ends_maintenance)
