"""Reads the cluster and plans the whole run, once."""

import time
from collections.abc import Sequence
from typing import Annotated

from ..plugin_utils.model import controller
from ..plugin_utils.model.plan import FleetPlan, Scope
from ..plugin_utils.model.roles import Role
from ..plugin_utils.report import published
from ..plugin_utils.run import host_planner, planning, sifting
from ..plugin_utils.run.action import ControllerAction, Playbook


class ActionModule(ControllerAction):
    def act(
        self,
        layer: Annotated[Scope, "A role's name, or host or all for several."],
        job: Playbook = "",
        tagged: Annotated[Sequence[Role], "The roles that the run's tags choose, if they leave any out."] = (),
        sift: Annotated[bool, "Whether the plays that follow take only the hosts that have work."] = False,
    ) -> FleetPlan:
        layers = host_planner.layers_of(layer)
        controller.require(cluster=host_planner.needs_cluster(layers))
        fleet = planning.plan(self.state, layers, tagged)
        bound = any(seen["settings"]["gpu_only_as_planned"] for seen in self.state.observations.values())
        if bound and not self._task.check_mode:
            fleet["refusals"] += published.departures(fleet, self.state.approved_plan)
        observed = self.state.observed
        fleet |= {"misspelt": self.state.misspelt, "observed": list(observed), "checked": list(observed)}
        fleet["time"] = time.monotonic()
        return sifting.sift(fleet, observed, self._task.check_mode) if sift else fleet
