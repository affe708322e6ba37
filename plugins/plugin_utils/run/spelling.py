"""Finds variables and groups that were probably meant to be ours, which Ansible would pass over without a word."""

import difflib
from collections import defaultdict
from collections.abc import Collection, Iterable

_OURS_TOO = ("gpu_node",)  # the fact
_ALIKE = 0.8  # of the part after gpu_, which would make any two names look alike
_SHOWN = 3


def _stem(name: str) -> str:
    return name.lower().replace("-", "_").removeprefix("gpu_")


def misspelt(names: Iterable[object], known: Collection[str]) -> dict[str, str]:
    """Give the variable that each was probably meant to be. A name that is like none is the user's own."""
    stems = {_stem(name): name for name in known}
    found = {}
    for name in map(str, names):
        if name[:4].lower() in ("gpu_", "gpu-") and name not in known and name not in _OURS_TOO:
            for stem in difflib.get_close_matches(_stem(name)[:100], stems, n=1, cutoff=_ALIKE):
                found[name] = stems[stem]
    return found


def strays(groups_by_host: dict[str, list[str]], ours: Collection[str], class_is_for_all: bool) -> list[str]:
    """Describe the hosts outside our groups that were meant for them. A class that every host has says nothing."""
    found = []
    for host, groups in groups_by_host.items():
        alike = [name for name in groups if difflib.get_close_matches(_stem(name)[:100], ours, cutoff=_ALIKE)]
        if alike or not class_is_for_all:
            found.append(f"{host} (in {', '.join(alike or groups)})")
    return found


def warnings(by_host: dict[str, dict[str, str]]) -> list[str]:
    hosts = defaultdict(list)
    for host, found in by_host.items():
        for pair in found.items():
            hosts[pair].append(host)
    return [
        f"{name} is not a variable of gpufleet.k8s, and has no effect. Did you mean {meant}? It is set for "
        + ", ".join(names[:_SHOWN])
        + (f" and {len(names) - _SHOWN} more." if names[_SHOWN:] else ".")
        for (name, meant), names in hosts.items()
    ]
