"""Deploys the pod network of a cluster that we have created."""

from typing import Annotated

from ..plugin_utils.cluster import objects
from ..plugin_utils.model.values import Data
from ..plugin_utils.run.action import ControllerAction, Result


class ActionModule(ControllerAction):
    def act(self, wanted: Annotated[list[Data], "Its objects."]) -> Result:
        with self.cluster() as api:
            return {"changed": bool(objects.apply(api, wanted))}
