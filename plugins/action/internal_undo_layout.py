"""Makes the cards whole again."""

from typing import Annotated

from ..plugin_utils.layers.node_class import apply
from ..plugin_utils.run.action import HostAction, Result


class ActionModule(HostAction):
    def act(self, node_class: Annotated[str, "The class whose layout they have."]) -> Result:
        apply.undo(self, node_class)
        return {"changed": True}
