"""Turns a host's variables into typed settings. Types and defaults come from the argument specs and the pins."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from . import checks, pins
from .errors import FleetError
from .values import Data, plain

_ROLES = Path(__file__).resolve().parents[2] / "roles"
_HERE = Path(__file__).resolve().parent
_EXAMPLES = {"bool": "true or false", "int": "a whole number", "list": "a list", "dict": "a mapping"}


def _load(path: Path) -> Data:
    return dict(yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


@functools.cache
def specs() -> dict[str, Data]:
    """Return the argument spec of each role, and then of each class and of the day-2 playbooks."""
    roles = sorted(_ROLES.glob("*/meta/argument_specs.yml"))
    return {
        **{path.parts[-3]: _load(path)["argument_specs"]["main"] for path in roles},
        **{path.stem: _load(path) for path in sorted(_HERE.rglob("*.yml"))},
    }


@functools.cache
def options() -> dict[str, Data]:
    """Return each variable's spec. The default of a version or an image is its pin."""
    found = {name: spec for owner in specs().values() for name, spec in owner.get("options", {}).items()}
    return found | {name: {**found[name], "default": pin} for name, pin in pins.read()["variables"].items()}


def read(lookup: Callable[[str], Any]) -> tuple[Data, list[str]]:
    """Return the settings, keyed without `gpu_`, and the problems. `named` lists those that the user set.

    A variable that is empty, as an unanswered survey leaves it, is unset. One with a problem keeps its default.
    """
    settings: Data = {"named": []}
    problems = []
    for name, spec in options().items():
        key = name.removeprefix("gpu_")
        settings[key] = plain(spec.get("default"))
        try:
            value = plain(lookup(name))
            value = value.strip() if isinstance(value, str) else value
            if value is not None and value != "":
                settings[key] = _convert(name, spec, value)
                settings["named"].append(key)
        except FleetError as error:
            problems.append(f"{name} {error}")
    if settings["image_registry"]:
        for key, value in settings.items():
            if key.endswith("_image") and value and key not in settings["named"]:
                settings[key] = f"{settings['image_registry']}/{value.partition('/')[2]}"
    return settings, problems


def _split(text: str, of_mappings: bool) -> Any:
    """Read a list as a survey or `-e` delivers it: in brackets, or with commas alone. Words stay text."""
    if not text.startswith("[") and not of_mappings:
        return [item.strip() for item in text.split(",") if item.strip()]
    try:
        return plain(yaml.load(text, yaml.SafeLoader if of_mappings else yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        raise FleetError("can't be read as a list.", "Correct it, or leave it out.") from None


def _typed(name: str, spec: Data, value: Any) -> Any:
    kind, of_mappings = spec["type"], spec.get("elements") == "dict"
    if kind == "list" and isinstance(value, str):
        value = _split(value, of_mappings)
    shape = {key: spec[key] for key in ("type", "elements") if key in spec}
    result = ArgumentSpecValidator({name: shape}).validate({name: value})
    if result.error_messages or (kind == "int" and isinstance(value, bool)):
        # What was meant as a mapping may hold registry passwords.
        found = "is" if kind == "dict" or of_mappings else f"is {value!r}, which is"
        raise FleetError(
            f"{found} not {_EXAMPLES[kind]}{' of mappings' * of_mappings}.", "Correct it, or leave it out."
        )
    return result.validated_parameters[name]


def _convert(name: str, spec: Data, value: Any) -> Any:
    if spec["type"] != "str":
        value = _typed(name, spec, value)
    elif isinstance(value, list | dict):
        raise FleetError("is a list or a mapping, but takes one value.", "Correct it, or leave it out.")
    check = checks.for_variable(name, spec)
    if check:
        return check(value)
    return str(value) if spec["type"] == "str" else value
