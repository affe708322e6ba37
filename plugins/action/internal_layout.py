"""Splits the cards as the node's class wants them, or makes them whole again, going by how they are now."""

from ..plugin_utils.action import FleetAction
from ..plugin_utils.classes.base import Commands
from ..plugin_utils.errors import FleetError
from ..plugin_utils.plan import layout
from ..plugin_utils.values import Data


class ActionModule(FleetAction):
    """nvidia-smi exits with 0 when it leaves the mode pending, so the host is read again."""

    def act(self, args: Data) -> Data:
        if args.get("undo"):
            return self._undo()
        if not (commands := layout.changes(self.host_now())):
            return {}
        self._run(commands)
        if layout.changes(self.host_now()):
            raise layout.pending("")
        return {"changed": True}

    def _undo(self) -> Data:
        """The unit goes first, so that a reboot helps, and the record last, so that the next run resumes."""
        self.module("internal_clean", work={"paths": list(layout.AT_BOOT)})
        self._run(layout.undo(self.host_now(), self.plan["job"]["layout_of"]))
        if layout.is_split(self.host_now()):
            raise layout.pending("")
        self.module("internal_clean", work={"paths": [layout.RECORD]})
        return {"changed": True}

    def _run(self, commands: Commands) -> None:
        try:
            self.module("internal_clean", work={"commands": commands})
        except FleetError as error:
            raise layout.pending(str(error)) from None
