"""Fails if etcd can't do without the host, since another member is down."""

from ..plugin_utils.layers.verify import control_plane
from ..plugin_utils.run.action import HostAction, Result


class ActionModule(HostAction):
    def act(self) -> Result:
        control_plane.require_spare(self)
        return {"changed": False}
