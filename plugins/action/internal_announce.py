"""Prints the plan, or else every refusal of every host."""

from ansible import constants
from ansible.utils.display import Display

from ..plugin_utils.action import ControllerAction
from ..plugin_utils.report import plan as report
from ..plugin_utils.report import published
from ..plugin_utils.values import Data


class ActionModule(ControllerAction):
    def act(self, args: Data) -> Data:
        fleet = self.state.own("__gpu_fleet")
        self.warn_of(fleet["misspelt"])
        plans = {name: self.state.result(name, "__gpu_plan") for name in fleet["observed"]}
        result = {"plan": published.plan(fleet, report.problems(fleet["refusals"], plans))}
        if result["plan"]["refusals"]:
            self.show("Refused", report.refusals(fleet["refusals"], plans), constants.COLOR_ERROR)
            return result
        plans |= {name: fleet["hosts"][name] for name in fleet["schedulers"] if name not in plans}
        planned = {name: plan for name, plan in plans.items() if plan["node"]}
        self.show("Plan", report.render(planned, self._task.diff, fleet["retire"]))
        for name, plan in plans.items():
            for note in plan["notes"]:
                Display().warning(f"{name}: {note}")
        return result
