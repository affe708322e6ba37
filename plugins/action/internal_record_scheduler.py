"""Records the scheduler's flag and mounts where kubeadm upgrade finds them."""

from ..plugin_utils.layers.scheduler_policy import apply
from ..plugin_utils.model.roles import SchedulerPlan
from ..plugin_utils.run.action import HostAction, Result


class ActionModule(HostAction):
    def act(self, plan: SchedulerPlan) -> Result:
        with self.cluster() as api:
            return {"changed": apply.record(self, api, plan)}
