"""Waits until the host's etcd, API server, scheduler and controller manager work, if it has them."""

from ..plugin_utils.layers.verify import control_plane
from ..plugin_utils.run.action import HostAction, Result


class ActionModule(HostAction):
    def act(self) -> Result:
        control_plane.await_working(self)
        return {"changed": False}
