"""Deploys the classes' extenders, and waits until they are ready."""

from typing import Annotated

from ..plugin_utils.layers.scheduler_policy import apply
from ..plugin_utils.model.errors import FleetError
from ..plugin_utils.model.roles import SchedulerPlan
from ..plugin_utils.model.values import Data
from ..plugin_utils.run.action import ControllerAction, Result


class ActionModule(ControllerAction):
    def act(
        self,
        wanted: Annotated[list[Data], "Their objects."],
        plan: SchedulerPlan,
        agents: Annotated[dict[str, str], "For each control plane, the host of the run that acts for it."],
    ) -> Result:
        if lost := set(agents.values()) - set(self.state.not_failed):
            raise FleetError(
                f"No scheduler is changed, since {', '.join(sorted(lost))} failed.", "Mend that and run again."
            )
        with self.cluster() as api:
            return {"changed": apply.deploy(api, wanted, plan["classes"], self.settings["gpu_cluster_timeout"])}
