"""Plans the whole run, once."""

from ..plugin_utils import controller, survey
from ..plugin_utils.action import ControllerAction
from ..plugin_utils.plan.host import layers_of, needs_cluster
from ..plugin_utils.report import published
from ..plugin_utils.values import Data, plain


class ActionModule(ControllerAction):
    def act(self, args: Data) -> Data:
        layers = layers_of(args["layer"])
        controller.require(cluster=needs_cluster(layers))
        fleet = survey.plan(self.state, layers)
        bound = any(seen["settings"]["only_as_planned"] for seen in self.state.observations.values())
        if bound and not self._task.check_mode:
            fleet["refusals"] += published.departures(fleet, plain(self.task_vars.get("gpufleet_plan")))
        return {**fleet, "misspelt": self.state.misspelt, "observed": self.state.observed}
