"""Closes a node to new pods, unless a second reading finds it well."""

from ansible.utils.display import Display

from ..plugin_utils.cluster import quarantine as closing
from ..plugin_utils.layers.verify import health
from ..plugin_utils.model.roles import Quarantine
from ..plugin_utils.run.action import HostAction, NodeName, Result


class Closed(Result, total=False):
    well: bool  # then no later play has the host


class ActionModule(HostAction):
    def act(self, node: NodeName, quarantine: Quarantine) -> Closed:
        # This reading waits for a fabric that is still starting, and for whatever another run does on the host.
        host = self.host_now(cuda=True)
        with self.cluster() as api:
            if health.sickness_of(host, api.get(f"/api/v1/nodes/{node}")) is None:
                Display().warning(f"{node}: It looks well on a second reading, so it is left as it is.")
                return {"well": True}
            closing.begin(api, node, quarantine)
        return {"changed": True}
