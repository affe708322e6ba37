"""Takes a node out of service, as far as its plan needs."""

import time

from ..plugin_utils import classes
from ..plugin_utils.cluster import plugins, schedulers, service
from ..plugin_utils.model.plan import Outage
from ..plugin_utils.model.roles import JobPlan
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName, outage: Outage, job_plan: JobPlan) -> Result:
        settings, going = self.settings, classes.named(job_plan.get("old_class"))
        for_good = "reset_kubeadm" in job_plan["steps"] or "keep_drained" in job_plan["steps"]
        with self.cluster() as api:
            if going and (coming := classes.named(settings["gpu_class"])):
                schedulers.await_ready(api, coming, time.monotonic() + settings["gpu_cluster_timeout"])
            changed = service.take_out(api, node, outage, settings, for_good)
            if going:
                plugins.clear(api, node, going.leftovers)
                plugins.withdraw(api, node, going.serving)
        return {"changed": changed}
