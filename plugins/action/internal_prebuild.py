"""Builds the driver's modules before the present driver is touched.

Of the hosts that would build the same, the first to ask builds for all. Where that can't be used, the build is a trial.
"""

from ansible.utils.display import Display

from ..plugin_utils.errors import FleetError
from ..plugin_utils.plan import supplies
from ..plugin_utils.relay import Parcel, RelayAction
from ..plugin_utils.values import Data


class BrokenBuildError(FleetError):
    """The module does not compile, as opposed to a failure that the installer may get round."""


class ActionModule(RelayAction):
    def act(self, args: Data) -> Data:
        layer = self.plan["nvidia_driver"]
        try:
            return self._share(layer) if "prebuild" in layer else self._try(layer)
        except BrokenBuildError as error:
            raise FleetError(
                f"Driver {layer['version']} was not installed, and the present one is untouched. {error}",
                "Mend the compiler or the kernel's headers, or choose another gpu_driver_version.",
            ) from None

    def _try(self, layer: Data) -> Data:
        recipe = layer["trial"] | ({"packages": supplies.staging(self.plan)} if "packages" in layer else {})
        Display().display(f"{self.subject}: tries whether the module of driver {layer['version']} builds")
        try:
            result = self.module("internal_dkms", step="trial", recipe=recipe, proxy=self.plan["proxy"])
        except FleetError as error:
            Display().warning(f"{self.subject}: The build could not be tried beforehand. {error}")
            return {"tarballs": []}
        if "broken" in result:
            raise BrokenBuildError(result["broken"])
        return {"changed": True, "tarballs": []}

    def _share(self, layer: Data) -> Data:
        recipe, tarballs = layer["prebuild"], []
        for each in recipe["tarballs"]:
            try:
                tarballs.append({**each, "sha256": self._obtain(recipe, each["kernel"], each["dest"])})
            except FleetError as error:
                if isinstance(error, BrokenBuildError) and layer["replaces"]:
                    raise
                Display().warning(f"{self.subject}: It will build the module for {each['kernel']} itself. {error}")
                break
        return {"changed": bool(tarballs), "tarballs": tarballs}

    def _obtain(self, recipe: Data, kernel: str, dest: str) -> str:
        parcel = Parcel(self.module("internal_dkms", step="identify", recipe=recipe, kernel=kernel)["key"])
        with parcel.locked():
            if not parcel.note():
                self._build(parcel, recipe, kernel)
        note = parcel.note()
        for key, kind in (("broken", BrokenBuildError), ("failure", FleetError)):
            if key in note:
                raise kind(f"Building it beforehand failed on {note['host']}. {note[key]}")
        self.deliver(parcel, dest)
        if note["host"] != self.subject:
            Display().display(f"{self.subject}: takes the module that {note['host']} built for kernel {kernel}")
        return str(note["sha256"])

    def _build(self, parcel: Parcel, recipe: Data, kernel: str) -> None:
        Display().display(f"{self.subject}: builds the module of driver {recipe['version']} for kernel {kernel}")
        try:
            result = self.module("internal_dkms", step="build", recipe=recipe, kernel=kernel)
            if "broken" in result:
                parcel.write_note(host=self.subject, broken=result["broken"])
            else:
                self.collect(parcel, result["offered"])
        except FleetError as error:
            parcel.write_note(host=self.subject, failure=str(error))
