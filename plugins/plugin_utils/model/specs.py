"""Reads the argument specs, which are the one source of each variable's type, default and choices."""

import functools
from pathlib import Path

import yaml

from . import pins
from .values import Data, merged

_ROLES = Path(__file__).resolve().parents[3] / "roles"
_PLUGIN_UTILS = Path(__file__).resolve().parents[1]


def _load(path: Path) -> Data:
    return dict(yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


def _of_role(path: Path) -> Data:
    entry_points = _load(path)["argument_specs"]
    choices = entry_points.get("choices", {}).get("options", {})
    return merged(
        entry_points["main"], {"options": {name: {"choices": each["choices"]} for name, each in choices.items()}}
    )


@functools.cache
def by_owner() -> dict[str, Data]:
    """Return the argument spec of each role, and then of each class and of the day-2 playbooks."""
    return {
        **{path.parts[-3]: _of_role(path) for path in sorted(_ROLES.glob("*/meta/argument_specs.yml"))},
        **{path.stem: _load(path) for path in sorted(_PLUGIN_UTILS.rglob("*.yml"))},
    }


@functools.cache
def options() -> dict[str, Data]:
    """Return each variable's spec. The default of a version or an image is its pin."""
    found: Data = {}
    for owner in by_owner().values():
        found = merged(found, owner["options"])
    return merged(found, {name: {"default": pin} for name, pin in pins.read()["variables"].items()})
