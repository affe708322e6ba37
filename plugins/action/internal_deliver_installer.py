"""Gives a host the installer that another one downloaded."""

from ansible.utils.display import Display

from ..plugin_utils.layers.common.parcel import Parcel
from ..plugin_utils.model.errors import FleetError
from ..plugin_utils.model.work import NeededFile
from ..plugin_utils.run.action import HostAction, Result


class Delivery(Result, total=False):
    delivered: bool


class ActionModule(HostAction):
    def act(self, installer: NeededFile) -> Delivery:
        parcel = Parcel(installer["url"], installer["sha256"])
        if not parcel.note():
            return {"delivered": False}
        try:
            return {"delivered": True, "changed": self.deliver(parcel, installer["dest"])}
        except FleetError as error:
            Display().warning(f"{self.subject}: It downloads {installer['dest']} for itself. {error}")
            return {"delivered": False}
