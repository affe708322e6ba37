"""Fetches the driver's packages while the node still serves."""

from ..plugin_utils.layers.common.session import Answer
from ..plugin_utils.layers.nvidia_driver import prebuild
from ..plugin_utils.model.roles import DriverPlan
from ..plugin_utils.model.work import PackageSetup
from ..plugin_utils.run.action import HostAction


class ActionModule(HostAction):
    def act(self, plan: DriverPlan, setup: PackageSetup) -> Answer:
        work = prebuild.packages_to_stage(plan, setup)
        return self.module("internal_packages", work=work, stage=True, proxy=setup["proxy"]) if work else {}
