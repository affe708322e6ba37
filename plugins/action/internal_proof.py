"""Waits for a node to serve, proves it where the plan says so, and only then lets workloads on."""

import time

from ansible.utils.display import Display

from ..plugin_utils import classes, marks
from ..plugin_utils.action import FleetAction
from ..plugin_utils.cluster import nodes, placers, proof, service, tokens
from ..plugin_utils.plan import outcome
from ..plugin_utils.values import Data, dig


class ActionModule(FleetAction):
    def act(self, args: Data) -> Data:
        name, plan, settings = self.plan["node"], self.plan["verify"], self.settings
        node_class, proving = classes.ALL.get(settings["class"]), "prove" in plan["steps"]
        resources = plan.get("resources", {})
        if not plan.get("measured", True):
            resources = outcome.resources(self.host_now(), self.plan)
        deadline = time.monotonic() + settings["proof_timeout"]
        with self.cluster() as api:
            earlier = nodes.resource_names(api.get(f"/api/v1/nodes/{name}")) if node_class and proving else []
            no_others = dict.fromkeys(classes.resources_among(earlier, node_class), 0)
            proof.await_node(api, name, {**no_others, **resources}, plan.get("daemon_sets", []), deadline)
            if node_class and dig(marks.out_of_service(api.get(f"/api/v1/nodes/{name}")), "rescaled"):
                placers.restart_extender(api, node_class)
            if node_class:
                placers.await_ready(api, node_class, deadline)
            if not proving:
                return {}
            tokens.revoke(api, name)
            evidence = "the node is Ready"
            if node_class:
                image = settings["proof_image"]
                evidence = proof.prove(api, name, node_class, resources, image, deadline, plan["runtime_class"])
            Display().display(f"{name}: {evidence}")
            changed = service.put_back(api, name, self.plan["job"].get("ends_maintenance", False))
            return {"changed": changed, "evidence": evidence}
