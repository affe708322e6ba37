"""Checks, from a host, that the packages, files and programs in its plan can be had."""

from collections.abc import Callable
from pathlib import Path

from ansible.utils.display import Display

from ....module_utils.machine import sha256
from ...model.errors import FleetError
from ...model.plan import HostPlan
from ...model.values import plain
from ...model.work import FileAnswer, NeededFile
from ..common import packages
from ..common.parcel import Parcel
from ..common.session import Session
from . import availability


def check_needs(session: Session, plan: HostPlan, locate: Callable[[str], Path], check_mode: bool) -> None:
    """Put what is found into `plan`, in place of its needs. `locate` finds a file on the controller."""
    works, files, programs = plan["needs_packages"], plan["needs_files"], plan["needs_programs"]
    plan.update({"needs_packages": [], "needs_files": [], "needs_programs": []})
    plan["installers"], setup = {need["dest"]: need for need in files if "dest" in need}, plan["package_setup"]
    urls = [need for need in files if "url" in need and (check_mode or not _fetched_for_all(session, need, plan))]
    for need in files:
        if "file" in need:
            need["file"] = str(locate(need["file"]))
            plan["refusals"] += availability.file_refusals(need, _on_controller(need))
    if not (works or urls or programs):
        return
    answer = session.module(
        "internal_probe",
        packages=packages.query(works, setup["disable_sources"]) if works else None,
        downloads=[{"url": need["url"], "digest": need["digest"]} for need in urls],
        programs=[need["name"] for need in programs],
        proxy=setup["proxy"],
    )
    found = plain(answer)
    for need, each in zip(urls, found["downloads"], strict=True):
        plan["refusals"] += availability.file_refusals(need, each)
    plan["refusals"] += [each["refusal"] for each in programs if each["name"] in found["missing_programs"]]
    if works:
        plan["refusals"] += availability.package_refusals(works, found["packages"])
        setup["optional_packages"] = availability.optional_packages(works, found["packages"])
        plan["notes"] += availability.omissions(works, setup["optional_packages"])


def _fetched_for_all(session: Session, need: NeededFile, plan: HostPlan) -> bool:
    """Download a file for all hosts, if that falls to this one. Say whether it needs no further probe."""
    if not need.get("fetches") or plan["refusals"]:
        return False
    try:
        proxy = plan["package_setup"]["proxy"]
        found: FileAnswer = session.module("internal_transfer", step="download", source=need["url"], proxy=proxy)[
            "offered"
        ]
        if "error" in found:
            raise FleetError(found["error"])
        if refusals := availability.file_refusals(need, found):
            session.module("internal_transfer", step="withdraw")
            plan["refusals"] += refusals
        else:
            session.collect(Parcel(need["url"], need["sha256"]), found)
    except FleetError as error:
        Display().warning(f"{session.subject}: It could not get {need['dest']} for the other hosts too: {error}")
        return False
    return True


def _on_controller(need: NeededFile) -> FileAnswer:
    try:
        with Path(need["file"]).open("rb") as stream:
            return {"sha256": sha256(stream) if need["digest"] else ""}
    except OSError as error:
        return {"error": str(error.strerror)}
