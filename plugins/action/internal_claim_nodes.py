"""Claims the run's nodes, so that no other run works on them."""

from ..plugin_utils.cluster import claims, heartbeat
from ..plugin_utils.run.action import Claims, ControllerAction, Result


class ActionModule(ControllerAction):
    def act(self, nodes: Claims) -> Result:
        if nodes:
            run = heartbeat.run_id()
            heartbeat.start(self.state.credential(), run)
            with self.cluster() as api:
                claims.claim(api, run, heartbeat.holder(), list(nodes))
                claims.require_unchanged(api, nodes)
        return {}
