"""After a failed change, puts the host's files and its class's objects back, and plans the rest of the way."""

from ..plugin_utils.cluster import heartbeat, reverting
from ..plugin_utils.cluster.patching import patch_node
from ..plugin_utils.kube import marks
from ..plugin_utils.layers.container_runtime import apply
from ..plugin_utils.model.plan import HostPlan, OutageRecord
from ..plugin_utils.run import rollback
from ..plugin_utils.run.action import HostAction, Result


class WayBack(Result, total=False):
    plan: HostPlan


class ActionModule(HostAction):
    def act(self, plan: HostPlan) -> WayBack:
        way_back, node, name = plan["job"]["rollback"], None, plan["node"]
        if "verify" in way_back:
            with self.cluster() as api:
                # A change that took no turn has no record yet, and the way back closes the node for its proof.
                details: OutageRecord = {**plan["record"], "run": heartbeat.run_id()}
                patch_node(api, name, lambda live: {} if marks.out_of_service(live) else marks.out_patch(live, details))
                node = api.call("GET", f"/api/v1/nodes/{name}")
                if way_back["shared"]:
                    reverting.revert(api, name, way_back["shared"], self.settings, needed=way_back["same_class"])
        before, host = self.state.host(self.subject, self.seen), self.host_now()
        for owner, paths in way_back["files"].items():
            apply.restore(self, before, host, owner, paths)
        return {"changed": True, "plan": rollback.plan(host, node, plan)}
