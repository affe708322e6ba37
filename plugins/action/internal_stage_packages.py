"""Fetches the driver's packages while the node still serves."""

from ..plugin_utils.layers.common.session import Answer
from ..plugin_utils.layers.nvidia_driver import apply
from ..plugin_utils.model.roles import DriverPlan
from ..plugin_utils.model.work import PackageSetup
from ..plugin_utils.run.action import HostAction


class ActionModule(HostAction):
    def act(self, plan: DriverPlan, setup: PackageSetup) -> Answer:
        return apply.stage_packages(self, plan, setup)
