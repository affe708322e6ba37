"""Prints the plan and every refusal of every host."""

from ansible import constants
from ansible.utils.display import Display

from ..plugin_utils.layers.common.draft import idle
from ..plugin_utils.report import health, published
from ..plugin_utils.report import plan as report
from ..plugin_utils.run.action import ControllerAction, Publishing, artifact


class Shown(Publishing):
    missing_consent: str


class ActionModule(ControllerAction):
    def act(self) -> Shown:
        fleet = self.state.fleet
        self.warn_of(fleet["misspelt"])
        general, plans = fleet["refusals"], {name: fleet["hosts"].get(name) or idle(name) for name in fleet["observed"]}
        plans |= {name: self.state.checked_plan(name) for name in fleet["checked"]}
        problems = report.problems(general, plans)
        if "health" in fleet:
            self.show("Health", health.render(fleet["health"]))
        only_reports = "health" in fleet and not any(plan["steps"] for plan in plans.values())
        if report.lacks_only_consent(general, plans) and not only_reports:
            everyone = plans | {name: fleet["hosts"][name] for name in fleet["schedulers"] if name not in plans}
            planned = {name: plan for name, plan in everyone.items() if plan["node"]}
            self.show(
                "Plan", report.render(planned, self._task.diff, fleet["removed_classes"], fleet["unused_companions"])
            )
            for note in report.notes(everyone):
                Display().warning(note)
        if problems:
            self.show("Refused", report.refusals(general, plans), constants.COLOR_ERROR)
        return {
            "ansible_stats": artifact("gpufleet_plan", published.plan(fleet, problems)),
            "missing_consent": report.missing_consent(general, plans),
        }
