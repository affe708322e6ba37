"""Turns a host's variables into typed settings. Types and defaults come from the argument specs and the pins."""

from collections.abc import Callable
from typing import Any, cast

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..layers.container_toolkit import variables as container_toolkit
from ..layers.cuda import variables as cuda
from ..layers.kubeadm import variables as kubeadm
from ..layers.node_class import variables as node_class
from ..layers.nvidia_driver import variables as nvidia_driver
from ..layers.preflight import variables as preflight
from ..layers.scheduler_policy import variables as scheduler_policy
from ..layers.verify import variables as verify
from ..model import cleaners, specs
from ..model.errors import FleetError
from ..model.settings import Settings
from ..model.values import Data, plain

_ROLES = (preflight, nvidia_driver, cuda, container_toolkit, kubeadm, scheduler_policy, node_class, verify)
_CHECKS: dict[str, cleaners.Check] = {name: check for role in _ROLES for name, check in role.CHECKS.items()}
_EXAMPLES = {"bool": "true or false", "int": "a whole number", "list": "a list", "dict": "a mapping"}


def read(lookup: Callable[[str], Any]) -> tuple[Settings, list[str]]:
    """Return the settings and the problems.

    A variable that is empty, as an unanswered survey leaves it, is unset. One with a problem keeps its default.
    """
    settings: Data = {"named": []}
    problems = []
    for name, spec in specs.options().items():
        settings[name] = plain(spec.get("default"))
        try:
            value = plain(lookup(name))
            value = value.strip() if isinstance(value, str) else value
            if value is not None and value != "":
                settings[name] = _convert(name, spec, value)
                settings["named"].append(name)
        except FleetError as error:
            problems.append(f"{name} {error}")
    if settings["gpu_image_registry"]:
        for name, value in settings.items():
            if name.endswith("_image") and value and name not in settings["named"]:
                settings[name] = f"{settings['gpu_image_registry']}/{value.partition('/')[2]}"
    return cast(Settings, settings), problems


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
    if "choices" in spec:
        return cleaners.choice(spec["choices"])(value)
    if check := _CHECKS.get(name) or cleaners.BY_ENDING.get(name.rpartition("_")[2]):
        return check(value)
    return str(value) if spec["type"] == "str" else value
