"""Plans package work, for the internal_packages module, and has preflight check that it can be done."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..values import Data
from . import apt_sources, repositories, systems
from .model import Host, Layer

# Each package, as NAME or NAME=PATTERN, and what to tell the user if it is not offered.
Wanted = dict[str, str]


def missing(host: Host, names: Iterable[str], remedy: str = "Mend the host's package sources.") -> Wanted:
    return {name: remedy for name in names if name not in host.facts["packages"]}


def work(host: Host, layer: Layer, wanted: Wanted, sources: Iterable[Data] = (), **rest: object) -> Data:
    """`rest` may have packages to `hold` or `remove`, and `optional` ones, each with what follows if it is left out.

    A repository that the host already lists is used as it is.
    """
    result: Data = {
        "manager": systems.of(host.facts["system"]).manager,
        "install": wanted,
        **{key: [] for key in ("repositories", "adopted", "new", "hold", "remove", "keep_files", "still_wanted")},
        "optional": {},
        "hold_version": "",
        **rest,
    }
    theirs = [source for source in apt_sources.in_force(host) if not repositories.is_ours(source)]
    for source in [*sources, *repositories.vault(host)] if wanted else []:
        same = [each for each in theirs if re.search(source["same"], each["uri"])]
        result["adopted"] += [each["id"] for each in same if "id" in each]
        if not same and host.settings["manage_repositories"]:
            result["repositories"].append(source)
            if source["key_url"]:
                variable = source.get("key_variable", source["variable"])
                layer.needs_files.append({"url": source["key_url"], "sha256": None, "variable": variable})
    adds_it = any(each["file"] == repositories.apt_file(repositories.KUBERNETES) for each in result["repositories"])
    renews = wanted and host.settings["manage_repositories"] and not adds_it
    result["renewed"] = repositories.renewed_kubernetes(host) if renews else []
    if wanted or result["remove"] or result["optional"]:
        layer.needs_packages.append(result)
    return result


def pinned(
    host: Host, layer: Layer, names: Sequence[str], version: str, remedy: str, *sources: Data, **rest: object
) -> Data:
    """Describe packages that are installed at one version and held there."""
    result = work(host, layer, {f"{name}={version}": remedy for name in names}, sources, hold=list(names), **rest)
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


def mend_sources(host: Host, layer: Layer) -> Data | list[str]:
    """Return what the package manager must not read: lines by file for apt, and repositories' ids for yum."""
    if systems.of(host.facts["system"]).is_rpm:
        return repositories.dead(host) if host.settings["manage_repositories"] else []
    unwanted = apt_sources.unwanted(host)
    lines: dict[str, list[int]] = defaultdict(list)
    for source, __ in unwanted:
        lines[source["file"]] += source["lines"]
    for path, reason in dict.fromkeys((source["file"], reason) for source, reason in unwanted):
        layer.add("sources", f"back up {path} and comment out an entry, since {reason}")
    return dict(lines)
