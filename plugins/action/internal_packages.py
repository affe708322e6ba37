"""Carries out one piece of the plan's package work, with what preflight found about the optional packages."""

from ..plugin_utils.action import FleetAction
from ..plugin_utils.values import Data


class ActionModule(FleetAction):
    def act(self, args: Data) -> Data:
        plan, work = self.plan, args["work"]
        install = [*work["install"], *(name for name in work["optional"] if name in plan["optional_packages"])]
        if not (install or work["remove"] or work["hold"]):
            return {}
        work = {**work, "install": install, "disable": plan["disable_sources"]}
        work["repositories"] = [*work["renewed"], *work["repositories"]]
        return self.module("internal_packages", work=work, proxy=plan["proxy"])
