"""Reads the host again, and fails unless a change had its effect."""

from ..plugin_utils.action import FleetAction
from ..plugin_utils.plan import outcome
from ..plugin_utils.values import Data


class ActionModule(FleetAction):
    def act(self, args: Data) -> Data:
        outcome.CHECKS[args["that"]](self.host_now(cuda=args["that"] == "driver_works"), self.plan)
        return {}
