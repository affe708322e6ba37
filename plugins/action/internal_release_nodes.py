"""Gives up the run's claim on its nodes."""

from ..plugin_utils.cluster import heartbeat
from ..plugin_utils.kube import leases
from ..plugin_utils.run.action import Claims, ControllerAction, Result


class ActionModule(ControllerAction):
    def act(self, nodes: Claims) -> Result:
        if nodes:
            with self.cluster() as api:
                api.delete(leases.of_run(heartbeat.run_id()))
        return {}
