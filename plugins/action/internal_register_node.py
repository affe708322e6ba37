"""Makes a Node that was deleted again, with the pod subnets that it had. kubelet fills in the rest."""

from typing import Annotated

from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName, pod_subnets: Annotated[list[str], "One for each family of addresses."]) -> Result:
        with self.cluster() as api:
            if api.get(f"/api/v1/nodes/{node}"):
                return {}
            spec = {"podCIDR": pod_subnets[0], "podCIDRs": pod_subnets}
            api.call("POST", "/api/v1/nodes", {"metadata": {"name": node}, "spec": spec})
        return {"changed": True}
