"""Puts the reason on a node that stays out of service."""

from typing import Annotated

from ..plugin_utils.cluster import service
from ..plugin_utils.run.action import ControllerAction, NodeName, Result


class ActionModule(ControllerAction):
    def act(self, node: NodeName, failure: Annotated[str, "What went wrong."]) -> Result:
        with self.cluster() as api:
            return {"changed": service.note_failure(api, node, failure)}
