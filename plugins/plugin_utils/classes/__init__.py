"""The node classes. A module here may define a `CLASS` or a `COMPANION`, so a new one edits no other file."""

import functools
import importlib
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from ..kube import nodes, obstacles
from ..kube.manifests import Fetch
from ..model.values import Data
from .base import Claimed, Companion, NodeClass, NodeContext, Serving
from .makers import NVIDIA

_MODULES = [
    importlib.import_module(f"{__name__}.{path.stem}") for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))
]

ALL: dict[str, NodeClass] = {module.CLASS.name: module.CLASS for module in _MODULES if hasattr(module, "CLASS")}
COMPANIONS: list[Callable[[NodeClass, NodeContext], Companion | None]] = [
    module.COMPANION for module in _MODULES if hasattr(module, "COMPANION")
]

# A companion's DaemonSets select nodes by such a label, which its module names.
COMPANION_LABELS: list[str] = [module.COMPANION_LABEL for module in _MODULES if hasattr(module, "COMPANION_LABEL")]


@functools.cache
def _registrant(resource: str) -> NodeClass | None:
    return next((each for each in ALL.values() if any(fnmatchcase(resource, name) for name in each.registers)), None)


def is_resource(name: str) -> bool:
    return _registrant(name) is not None


def resources_among(names: Iterable[str], like: NodeClass | None) -> list[str]:
    """Pick what any class registers for cards of the same maker. Another maker's plugin may run beside ours."""
    maker = like.maker if like else NVIDIA
    return sorted(name for name in names if (each := _registrant(name)) and each.maker == maker)


def named(name: str | None) -> NodeClass | None:
    return ALL.get(name or "")


@functools.cache
def _servings() -> list[Serving]:
    return list(dict.fromkeys(each.serving for each in ALL.values()))


def offered(node: Data | None, fetch: Fetch) -> dict[str, int]:
    """Return how much a node has of each resource, in whatever way a class shows that."""
    return {name: count for each in _servings() for name, count in each.offered(node, fetch).items()} if node else {}


def in_use_on(node: Data | None, like: NodeClass | None, fetch: Fetch) -> dict[str, int]:
    """Return what the node has to give of the same maker's cards."""
    counts = offered(node, fetch)
    return {name: counts[name] for name in resources_among(counts, like) if counts[name]}


def held(pod: Data, fetch: Fetch) -> dict[str, int]:
    """Return how much a pod asks for of each class's resource."""
    return {name: count for each in _servings() for name, count in each.held(pod, fetch).items() if is_resource(name)}


def by_card(node: Data, pods: list[Data], fetch: Fetch) -> list[Claimed]:
    return [card for each in _servings() for card in each.by_card(node, pods, fetch)]


def asks_for_a_card(pod: Data, fetch: Fetch) -> bool:
    return any(held(pod, fetch).values())


def card_holders(pods: Iterable[Data], fetch: Fetch, with_cards: Iterable[str] = ()) -> list[Data]:
    """Pick those that asked for a card, and those that have one unasked. A DaemonSet that does is a monitor."""
    uids = set(with_cards)
    return [
        pod
        for pod in pods
        if not nodes.is_finished(pod)
        and (asks_for_a_card(pod, fetch) or (pod["metadata"]["uid"] in uids and not obstacles.stays(pod)))
    ]
