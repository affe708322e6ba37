"""Gives a host the installer that another one downloaded."""

from ansible.utils.display import Display

from ..plugin_utils.errors import FleetError
from ..plugin_utils.relay import Parcel, RelayAction
from ..plugin_utils.values import Data


class ActionModule(RelayAction):
    def act(self, args: Data) -> Data:
        need = self.plan["installers"][args["dest"]]
        parcel = Parcel(need["url"], need["sha256"])
        if not parcel.note():
            return {"delivered": False}
        try:
            return {"delivered": True, "changed": self.deliver(parcel, need["dest"])}
        except FleetError as error:
            Display().warning(f"{self.subject}: It downloads {need['dest']} for itself. {error}")
            return {"delivered": False}
