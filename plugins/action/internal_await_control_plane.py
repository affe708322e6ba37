"""Waits until the host's own etcd, API server and the rest work, of which a Ready Node says nothing."""

from ..plugin_utils.model.errors import FleetError
from ..plugin_utils.run.action import HostAction, Result


class ActionModule(HostAction):
    def act(self) -> Result:
        if problem := self.module("internal_control_plane", timeout=self.settings["gpu_proof_timeout"])["problem"]:
            raise FleetError(
                f"The control plane does not work on this host: {problem}.",
                "See its logs in /var/log/pods, mend it and run again; gpu_proof_timeout sets the wait.",
            )
        return {"changed": False}
