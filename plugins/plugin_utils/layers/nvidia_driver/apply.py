"""Builds the driver's modules before the present driver is touched.

Of the hosts that would build the same, the first to ask builds for all. Where that can't be used, the build is a trial.
"""

from typing import TypedDict

from ansible.utils.display import Display

from ...model.errors import FleetError
from ...model.roles import DriverPlan, ModuleBuild, Tarball
from ...model.work import PackageSetup
from ..common.parcel import Parcel
from ..common.session import Session
from . import prebuild


class Prebuilt(TypedDict):
    changed: bool
    tarballs: list[Tarball]


class BrokenBuildError(FleetError):
    """The module does not compile, as opposed to a failure that the installer may get round."""


def build(session: Session, plan: DriverPlan, setup: PackageSetup) -> Prebuilt:
    try:
        return _share(session, plan) if "prebuild" in plan else _try(session, plan, setup)
    except BrokenBuildError as error:
        raise FleetError(
            f"Driver {plan['version']} was not installed, and the present one is untouched. {error}",
            "Mend the compiler or the kernel's headers, or choose another gpu_driver_version.",
        ) from None


def _try(session: Session, plan: DriverPlan, setup: PackageSetup) -> Prebuilt:
    recipe = {**plan["trial"], **({"packages": prebuild.packages_to_stage(plan, setup)} if "packages" in plan else {})}
    Display().display(f"{session.subject}: tries whether the module of driver {plan['version']} builds")
    try:
        result = session.module("internal_dkms", step="trial", recipe=recipe, proxy=setup["proxy"])
    except FleetError as error:
        Display().warning(f"{session.subject}: The build could not be tried beforehand. {error}")
        return {"changed": False, "tarballs": []}
    if "broken" in result:
        raise BrokenBuildError(result["broken"])
    return {"changed": True, "tarballs": []}


def _share(session: Session, plan: DriverPlan) -> Prebuilt:
    recipe = plan["prebuild"]
    tarballs: list[Tarball] = []
    for each in recipe["tarballs"]:
        try:
            tarballs.append({**each, "sha256": _obtain(session, recipe, each["kernel"], each["dest"])})
        except FleetError as error:
            if isinstance(error, BrokenBuildError) and plan["replaces"]:
                raise
            Display().warning(f"{session.subject}: It will build the module for {each['kernel']} itself. {error}")
            break
    return {"changed": bool(tarballs), "tarballs": tarballs}


def _obtain(session: Session, recipe: ModuleBuild, kernel: str, dest: str) -> str:
    parcel = Parcel(session.module("internal_dkms", step="identify", recipe=recipe, kernel=kernel)["key"])
    with parcel.locked():
        if not parcel.note():
            _build_for_all(session, parcel, recipe, kernel)
    note = parcel.note()
    for key, kind in (("broken", BrokenBuildError), ("failure", FleetError)):
        if key in note:
            raise kind(f"Building it beforehand failed on {note['host']}. {note[key]}")
    session.deliver(parcel, dest)
    if note["host"] != session.subject:
        Display().display(f"{session.subject}: takes the module that {note['host']} built for kernel {kernel}")
    return note["sha256"]


def _build_for_all(session: Session, parcel: Parcel, recipe: ModuleBuild, kernel: str) -> None:
    Display().display(f"{session.subject}: builds the module of driver {recipe['version']} for kernel {kernel}")
    try:
        result = session.module("internal_dkms", step="build", recipe=recipe, kernel=kernel)
        if "broken" in result:
            parcel.write_note(host=session.subject, broken=result["broken"])
        else:
            session.collect(parcel, result["offered"])
    except FleetError as error:
        parcel.write_note(host=session.subject, failure=str(error))
