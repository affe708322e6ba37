"""Proves, with no Kubernetes, that a container sees the host's cards and can compute on them."""

from typing import Annotated

from ..plugin_utils.layers.verify import apply
from ..plugin_utils.layers.verify.apply import Proven
from ..plugin_utils.model.roles import RuntimePlan
from ..plugin_utils.run.action import HostAction


class ActionModule(HostAction):
    def act(
        self, runtime: RuntimePlan, in_service: Annotated[bool, "Whether a job may start on the host meanwhile."]
    ) -> Proven:
        return apply.prove_container(self, self.state.host(self.subject, self.seen), runtime, in_service)
