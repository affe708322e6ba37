"""Builds the driver's modules before the present driver is touched."""

from ..plugin_utils.layers.nvidia_driver import apply
from ..plugin_utils.layers.nvidia_driver.apply import Prebuilt
from ..plugin_utils.model.roles import DriverPlan
from ..plugin_utils.model.work import PackageSetup
from ..plugin_utils.run.action import HostAction


class ActionModule(HostAction):
    def act(self, plan: DriverPlan, setup: PackageSetup) -> Prebuilt:
        return apply.build(self, plan, setup)
