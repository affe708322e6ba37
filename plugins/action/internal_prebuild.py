"""Gets a host the driver's modules ready-made. Of the hosts that would build the same, the first to ask builds."""

from ansible.utils.display import Display

from ..plugin_utils.errors import FleetError
from ..plugin_utils.relay import Parcel, RelayAction
from ..plugin_utils.values import Data


class ActionModule(RelayAction):
    def act(self, args: Data) -> Data:
        recipe, tarballs = self.plan["nvidia_driver"]["prebuild"], []
        for each in recipe["tarballs"]:
            try:
                tarballs.append({**each, "sha256": self._obtain(recipe, each["kernel"], each["dest"])})
            except FleetError as error:
                Display().warning(f"{self.subject}: It will build the module for {each['kernel']} itself. {error}")
                break
        return {"changed": bool(tarballs), "tarballs": tarballs}

    def _obtain(self, recipe: Data, kernel: str, dest: str) -> str:
        parcel = Parcel(self.module("internal_dkms", step="identify", recipe=recipe, kernel=kernel)["key"])
        with parcel.locked():
            if not parcel.note():
                self._build(parcel, recipe, kernel)
        note = parcel.note()
        if "failure" in note:
            raise FleetError(f"Building it beforehand failed on {note['host']}. {note['failure']}")
        self.deliver(parcel, dest)
        if note["host"] != self.subject:
            Display().display(f"{self.subject}: takes the module that {note['host']} built for kernel {kernel}")
        return str(note["sha256"])

    def _build(self, parcel: Parcel, recipe: Data, kernel: str) -> None:
        Display().display(f"{self.subject}: builds the module of driver {recipe['version']} for kernel {kernel}")
        try:
            self.collect(parcel, self.module("internal_dkms", step="build", recipe=recipe, kernel=kernel)["offered"])
        except FleetError as error:
            parcel.write_note(host=self.subject, failure=str(error))
