"""Waits until a batch of nodes may be out of service, and marks them so."""

from typing import Annotated

from ..plugin_utils.cluster import heartbeat, turns
from ..plugin_utils.run.action import ControllerAction, Plans, Result


class ActionModule(ControllerAction):
    def act(self, plans: Plans, max_unavailable: Annotated[int, "How many may be, in all runs together."]) -> Result:
        batch = {plan["node"]: plan["record"] for plan in plans if plan["service"]["taint"]}
        draining = [plan["node"] for plan in plans if plan["service"]["drain"]]
        if batch:
            with self.cluster() as api:
                turns.take(api, heartbeat.run_id(), batch, max_unavailable, self.settings["gpu_turn_timeout"], draining)
        return {"changed": bool(batch)}
