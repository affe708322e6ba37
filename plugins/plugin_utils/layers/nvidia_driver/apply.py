"""Fetches the driver's packages and builds its modules before the present driver is touched.

Of the hosts that would build the same, the first to ask builds for all. Where that can't be used, the build is a trial.
"""

from typing import TypedDict

from ansible.utils.display import Display

from ...model.errors import FleetError
from ...model.roles import DriverPlan, ModuleBuild, Tarball
from ...model.work import Command, PackageSetup
from ..common.parcel import Parcel
from ..common.session import Answer, Session
from . import prebuild


class Prebuilt(TypedDict, total=False):
    changed: bool
    tarballs: list[Tarball]
    installer: Command  # what installs all but those


class BrokenBuildError(FleetError):
    """The module does not compile, as opposed to a failure that the installer may get round."""


def stage_packages(session: Session, plan: DriverPlan, setup: PackageSetup) -> Answer:
    if not (work := prebuild.packages_to_stage(plan, setup)):
        return {}
    answer = session.module("internal_packages", work=work, stage=True, proxy=setup["proxy"])
    if "unresolved" in answer:
        # Beside packages that are to be erased first, there may be no solution where the install will find one.
        if "remove_packages" not in plan:
            raise FleetError(answer["unresolved"])
        Display().warning(f"{session.subject}: The packages will be fetched after the drain. {answer['unresolved']}")
    return answer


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
    if not tarballs:
        return {"changed": False, "tarballs": []}
    return {"changed": True, "tarballs": tarballs, "installer": _installer(session, recipe)}


def _installer(session: Session, recipe: ModuleBuild) -> Command:
    """The .run file only unpacks itself and starts nvidia-installer, which finds its files beside itself."""
    try:
        if "unpack_to" in recipe and session.module("internal_dkms", step="unpack", recipe=recipe)["changed"]:
            return [f"{recipe['unpack_to']}/nvidia-installer"]
    except FleetError as error:
        Display().warning(f"{session.subject}: The installer could not be unpacked beforehand. {error}")
    return ["sh", recipe["installer"]]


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
