"""Puts the classes' objects back after a change that reached no node.

The nodes would get an unproven plugin when its pod is next made.
"""

from ..plugin_utils.cluster import reverting
from ..plugin_utils.model.values import digest
from ..plugin_utils.run.action import ControllerAction, Plans, Result


class ActionModule(ControllerAction):
    def act(self, plans: Plans) -> Result:
        shared = {digest(each): each for plan in plans if (each := plan["job"].get("rollback", {}).get("shared"))}
        for each in shared.values():
            with self.cluster() as api:
                reverting.revert(api, "", each, self.settings, needed=False)
        return {"changed": bool(shared)}
