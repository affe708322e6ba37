"""Changes the labels and taints of nodes that serve, and confirms that they still do."""

import time

from ..plugin_utils.cluster import plugins, proof
from ..plugin_utils.run.action import ControllerAction, Plans, Result


class ActionModule(ControllerAction):
    def act(self, plans: Plans) -> Result:
        with self.cluster() as api:
            changed = [
                plugins.mark(api, plan["node"], plan["node_class"]["labels"], plan["node_class"]["taints"], False)
                for plan in plans
            ]
            for plan in plans:
                wanted, deadline = plan["verify"], time.monotonic() + self.settings["gpu_proof_timeout"]
                resources = {**wanted["resources"], **wanted.get("further_resources", {})}
                proof.await_node(api, plan["node"], resources, wanted["daemon_sets"], deadline)
        return {"changed": any(changed)}
