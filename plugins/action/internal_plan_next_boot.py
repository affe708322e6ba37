"""Reads the host again, and plans the driver's module for the kernel that boots next, if that lacks it."""

from ..plugin_utils.layers.nvidia_driver import planner
from ..plugin_utils.model.roles import DriverPlan
from ..plugin_utils.run.action import HostAction, Result


class NextBoot(Result):
    plan: DriverPlan


class ActionModule(HostAction):
    def act(self) -> NextBoot:
        return {"plan": planner.for_next_boot(self.host_now())}
