"""Asks the probes for the packages and files that a plan needs, and judges what they found."""

import fnmatch
import re
from collections import defaultdict

from ...model.errors import FleetError
from ...model.plan import HostPlan
from ...model.values import public_url
from ...model.work import FileAnswer, NeededFile, PackageOffers, PackageWork
from ..common.packages import repositories_of

# One release of the driver or toolkit replaces these packages of another.
# Ubuntu has a kernel named nvidia, whose packages are not among them.
_NVIDIAS = re.compile(r"^(?!linux-).*nvidia|^linux-(modules|objects)-nvidia-\d{3}|^libnv|^libcuda|^cuda-drivers")
_BAD_KEY = re.compile("EXPKEYSIG|NO_PUBKEY|not signed|signature|GPG", re.I)


def _mend(works: list[PackageWork], found: PackageOffers) -> str:
    """A repository that we add is not the user's to mend."""
    for each in repositories_of(works):
        if any(uri.partition("$")[0].rstrip("/") in found["complaint"] for uri in each["uris"]):
            bad_key = _BAD_KEY.search(found["complaint"]) and each.get("key_remedy")
            return str(bad_key or f"Check {each['variable']}.")
    return "Mend them."


def package_refusals(works: list[PackageWork], found: PackageOffers) -> list[str]:
    manager = works[0]["manager"]
    if not any(work["install"] or work["remove"] for work in works):
        return []
    if found["failed"]:
        return [str(FleetError(f"{manager} can't read its sources here: {found['complaint']}", _mend(works, found)))]
    complaint = f" It said: {found['complaint']}" if found["complaint"] else ""
    missing = defaultdict(list)
    for work in works:
        for package, remedy in work["install"].items():
            name, __, version = package.partition("=")
            # What is installed today must be fetched again for a rollback.
            offered = found["fetchable" if work.get("for_rollback") else "versions"].get(name, [])
            if not fnmatch.filter(offered, version or "*"):
                missing[remedy].append(f"{name} {version.rstrip('.-*')}".strip())
    errors = [
        FleetError(f"{manager} does not offer {', '.join(dict.fromkeys(names))}.{complaint}", remedy)
        for remedy, names in missing.items()
    ]
    if found["dependents"]:
        removed = ", ".join(name for work in works for name in work["remove"])
        errors.append(
            FleetError(
                f"The plan removes {removed}, and these need them: {', '.join(found['dependents'])}.",
                "Remove those yourself first. Nothing else is ever removed for you.",
            )
        )
    replaced = {name for work in works for name in work.get("replaces", [])}
    displaced = [name for name in found["displaced"] if name not in replaced and not _NVIDIAS.search(name)]
    if displaced:
        errors.append(
            FleetError(
                f"To install what the plan needs, {manager} would remove {', '.join(displaced)}.",
                "Remove or replace those yourself first. Nothing else is ever removed for you.",
            )
        )
    return list(map(str, errors))


def optional_packages(works: list[PackageWork], found: PackageOffers) -> list[str]:
    offered = [name for work in works for name in work["optional"] if name in found["versions"]]
    return [] if found["failed"] else [name for name in offered if name not in found["brings_kernel"]]


def omissions(works: list[PackageWork], taken: list[str]) -> list[str]:
    return [
        f"{name} is left out, as it is not on offer or would bring another kernel. {consequence}"
        for work in works
        for name, consequence in work["optional"].items()
        if name not in taken
    ]


def fetch_each_file_once(plans: dict[str, HostPlan], sharing: set[str]) -> None:
    """Every host checks that it can reach its files, but only one reads a file to the end.

    That one does so for the `digest`. If several of the hosts in `sharing` need an installer, it `fetches` it for all.
    """
    alike = defaultdict(list)
    for name, plan in plans.items():
        for need in plan["needs_files"]:
            need["shared"] = name in sharing and "url" in need and need.get("dest", "").endswith(".run")
            alike[need.get("url"), need.get("file"), need["sha256"]].append(need)
    for needs in alike.values():
        shared = [need for need in needs if need["shared"]]
        first = (shared or needs)[0]
        for need in needs:
            need["shared"] &= len(shared) > 1
            need.update({"digest": need is first and bool(need["sha256"]), "fetches": need is first and need["shared"]})


def file_refusals(need: NeededFile, found: FileAnswer) -> list[str]:
    name = need.get("file") or public_url(need["url"])
    if "error" in found:
        where = "read on the controller" if "file" in need else "fetched from this host"
        return [str(FleetError(f"{name} can't be {where}: {found['error']}.", f"Check {need['variable']}."))]
    if need["digest"] and found["sha256"] != need["sha256"]:
        error = FleetError(
            f"The checksum of {name} is {found['sha256']}, but {need['sha256']} is expected.",
            f"The file is damaged or is another file. Check {need['checksum_variable']} and {need['variable']}.",
        )
        return [str(error)]
    return []
