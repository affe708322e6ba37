"""Prints the plan, or else every refusal of every host."""

from typing import TypedDict

from ansible import constants
from ansible.utils.display import Display

from ..plugin_utils.model.plan import FleetPlan
from ..plugin_utils.report import plan as report
from ..plugin_utils.report import published
from ..plugin_utils.report.published import Published
from ..plugin_utils.run.action import ControllerAction


class Shown(TypedDict):
    plan: Published


class ActionModule(ControllerAction):
    def act(self, fleet: FleetPlan) -> Shown:
        self.warn_of(fleet["misspelt"])
        plans = {name: self.state.checked_plan(name) for name in fleet["observed"]}
        result: Shown = {"plan": published.plan(fleet, report.problems(fleet["refusals"], plans))}
        if result["plan"]["refusals"]:
            self.show("Refused", report.refusals(fleet["refusals"], plans), constants.COLOR_ERROR)
            return result
        plans |= {name: fleet["hosts"][name] for name in fleet["schedulers"] if name not in plans}
        planned = {name: plan for name, plan in plans.items() if plan["node"]}
        self.show("Plan", report.render(planned, self._task.diff, fleet["removed_classes"]))
        for name, plan in plans.items():
            for note in plan["notes"]:
                Display().warning(f"{name}: {note}")
        return result
