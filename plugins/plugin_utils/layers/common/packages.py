"""Plans package work, for the internal_packages module, and has preflight check that it can be done."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...model.layer import AnyLayer
from ...model.roles import JobLayer
from ...model.work import DisabledSources, PackageQuery, PackageSetup, PackageWork, Repository, WantedPackages
from . import apt_sources, repositories, systems
from .host import Host
from .session import Answer, Session


def missing(host: Host, names: Iterable[str], remedy: str = "Mend the host's package sources.") -> WantedPackages:
    return {name: remedy for name in names if name not in host.facts["packages"]}


def work(
    host: Host,
    layer: AnyLayer,
    wanted: WantedPackages,
    sources: Iterable[Repository] = (),
    *,
    optional: WantedPackages | None = None,
    hold: Iterable[str] = (),
    hold_version: str = "",
    remove: Iterable[str] = (),
) -> PackageWork:
    """Each of `optional` comes with what follows if it is left out. A repository of the host's is used as it is."""
    result: PackageWork = {
        "manager": systems.of(host.facts["system"]).manager,
        "install": wanted,
        "optional": optional or {},
        "hold": list(hold),
        "hold_version": hold_version,
        "remove": list(remove),
        "repositories": [],
        "renewed": [],
        "adopted": [],
        "new": [],
        "keep_files": [],
        "still_wanted": [],
    }
    theirs = [source for source in apt_sources.in_force(host) if not repositories.is_ours(source)]
    for source in [*sources, *repositories.vault(host)] if wanted else []:
        same = [each for each in theirs if re.search(source["same"], each["uri"])]
        result["adopted"] += [each["id"] for each in same if "id" in each]
        if not same and host.settings["gpu_manage_repositories"]:
            result["repositories"].append(source)
            if source["key_url"]:
                variable = source.get("key_variable", source["variable"])
                layer.needs_files.append({"url": source["key_url"], "sha256": None, "variable": variable})
    adds_it = any(each["file"] == repositories.apt_file(repositories.KUBERNETES) for each in result["repositories"])
    renews = wanted and host.settings["gpu_manage_repositories"] and not adds_it
    result["renewed"] = repositories.renewed_kubernetes(host) if renews else []
    if wanted or result["remove"] or result["optional"]:
        layer.needs_packages.append(result)
    return result


def pinned(
    host: Host,
    layer: AnyLayer,
    names: Sequence[str],
    version: str,
    remedy: str,
    *sources: Repository,
    remove: Iterable[str] = (),
) -> PackageWork:
    """Describe packages that are installed at one version and held there."""
    result = work(host, layer, {f"{name}={version}": remedy for name in names}, sources, hold=names, remove=remove)
    result["new"] = list(missing(host, names))
    if result["adopted"]:
        layer.notes.append(
            f"The repository {result['adopted'][0]} is yours, so it is for you to keep {result['manager']} update from "
            f"moving {', '.join(names)}: give it an exclude line, or disable it."
        )
    return result


def lost_holds(host: Host, names: Iterable[str], repository: str) -> list[str]:
    """Name the packages from a repository of ours that a cut-off run left without their hold."""
    if not any(source["file"] == repositories.apt_file(repository) for source in host.secrets["sources"]):
        return []
    return [name for name in names if not host.facts["packages"].get(name, {"held": True})["held"]]


def mend_sources(host: Host, layer: JobLayer) -> DisabledSources:
    """Return what the package manager must not read: lines by file for apt, and repositories' ids for yum."""
    if systems.of(host.facts["system"]).is_rpm:
        return repositories.dead(host) if host.settings["gpu_manage_repositories"] else []
    unwanted = apt_sources.unwanted(host)
    lines: dict[str, list[int]] = defaultdict(list)
    for source, __ in unwanted:
        lines[source["file"]] += source["lines"]
    for path, reason in dict.fromkeys((source["file"], reason) for source, reason in unwanted):
        layer.add("disable_sources", f"back up {path} and comment out an entry, since {reason}")
    return dict(lines)


def repositories_of(works: list[PackageWork]) -> list[Repository]:
    listed = [
        *(each for work in works for each in work["renewed"]),
        *(each for work in works for each in work["repositories"]),
    ]
    return list({each["file"]: each for each in listed}.values())


def query(works: list[PackageWork], disable: DisabledSources) -> PackageQuery:
    """Put all of a host's package work into one question."""
    return {
        "manager": works[0]["manager"],
        "names": sorted({name.partition("=")[0] for work in works for name in [*work["install"], *work["optional"]]}),
        "install": [name for work in works if not work.get("for_rollback") for name in work["install"]],
        "optional": [name for work in works for name in work["optional"]],
        "remove": [name for work in works for name in work["remove"]],
        "repositories": repositories_of(works),
        "disable": disable,
    }


def change(session: Session, work: PackageWork, setup: PackageSetup) -> Answer:
    install = [*work["install"], *(name for name in work["optional"] if name in setup["optional_packages"])]
    if not (install or work["remove"] or work["hold"]):
        return {}
    listed = [*work["renewed"], *work["repositories"]]
    given = {**work, "install": install, "disable": setup["disable_sources"], "repositories": listed}
    return session.module("internal_packages", work=given, proxy=setup["proxy"])
