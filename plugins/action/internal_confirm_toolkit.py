"""Fails unless the container toolkit answers."""

from typing import Annotated

from ..plugin_utils.layers.container_toolkit import confirm
from ..plugin_utils.run.action import HostAction, Result


class ActionModule(HostAction):
    def act(self, version: Annotated[str, "The version that it must name."]) -> Result:
        confirm.toolkit_works(self.host_now(), version)
        return {}
