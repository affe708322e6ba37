"""Merges into the container toolkit's config."""

from typing import Annotated

from ..plugin_utils.layers.common.session import Answer
from ..plugin_utils.layers.container_toolkit import planner
from ..plugin_utils.run.action import HostAction


class ActionModule(HostAction):
    def act(self, isolate: Annotated[bool, "Whether to hide the cards from containers that ask for none."]) -> Answer:
        host = self.host_now()  # the package may have brought the file since the plan was made
        return self.change_files([planner.merge(host, isolate)], host.secrets["config_files"]["toolkit"], None)
