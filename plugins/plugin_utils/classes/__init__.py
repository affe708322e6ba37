"""The node classes. Every module here that defines `CLASS` is one, so a new class edits no other file."""

import functools
import importlib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from .base import NodeClass

_MODULES = [
    importlib.import_module(f"{__name__}.{path.stem}") for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))
]

ALL: dict[str, NodeClass] = {module.CLASS.name: module.CLASS for module in _MODULES if hasattr(module, "CLASS")}


@functools.cache
def _registrant(resource: str) -> NodeClass | None:
    return next((each for each in ALL.values() if any(fnmatchcase(resource, name) for name in each.registered)), None)


def is_resource(name: str) -> bool:
    return _registrant(name) is not None


def resources_among(names: Iterable[str], like: NodeClass | None) -> list[str]:
    """Pick what any class registers for cards of the same maker. Another maker's plugin may run beside ours."""
    vendor = like.vendor if like else None
    return sorted(name for name in names if (each := _registrant(name)) and each.vendor == vendor)
