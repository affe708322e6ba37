"""Writes the type of a host's settings from the argument specs."""

import json
from typing import Any

PATH = "plugins/plugin_utils/model/settings.py"
_HEAD = """\"""The type of a host's settings. `make docs` writes it from the argument specs.\"""

from typing import Literal, TypedDict

from .values import Data
"""
_CLASS = """
class Settings(TypedDict, total=False):
    \"""A host's settings have every key. Those that replace some of them have only those.\"""

    named: list[SettingName]  # by the user"""
_KINDS = {"str": "str", "int": "int", "bool": "bool", "dict": "Data"}
_PARSED = {"gpu_node_taints": "list[Data]"}  # the planners get these in another form than the user writes


def _annotation(option: dict[str, Any]) -> str:
    if "choices" in option:
        kind = f"Literal[{', '.join(map(json.dumps, option['choices']))}]"
    else:
        kind = f"list[{_KINDS[option['elements']]}]" if option["type"] == "list" else _KINDS[option["type"]]
    return kind if "default" in option else f"{kind} | None"


def render(options: dict[str, dict[str, Any]]) -> str:
    names = [f'    "{name}",' for name in sorted(options)]
    fields = [f"    {name}: {_PARSED.get(name) or _annotation(options[name])}" for name in sorted(options)]
    return "\n".join([_HEAD, "SettingName = Literal[", *names, "]", "", _CLASS, *fields, ""])
