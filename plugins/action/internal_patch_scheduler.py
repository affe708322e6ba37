"""Tells one control plane's scheduler of the extenders, and rolls back if it suffers."""

from ..plugin_utils.layers.scheduler_policy import apply
from ..plugin_utils.model.roles import SchedulerPlan
from ..plugin_utils.run.action import HostAction, NodeName, Result


class ActionModule(HostAction):
    def act(self, node: NodeName, plan: SchedulerPlan) -> Result:
        with self.cluster() as api:
            return {"changed": apply.tell(self, api, node, plan)}
