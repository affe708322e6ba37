"""Writes each action's documentation, which Ansible looks for in a module of the same name."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, get_args, get_origin

import yaml

from . import collection

MARK = "# `make docs` writes this file from the action plugin of the same name."
_FILE = '''#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
{mark}

DOCUMENTATION = r"""
{documentation}"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
'''
_KINDS: dict[Any, str] = {str: "str", int: "int", bool: "bool", list: "list", Sequence: "list"}


def _kind(annotation: Any) -> str:
    return "str" if get_origin(annotation) is Literal else _KINDS.get(get_origin(annotation) or annotation, "dict")


def _option(annotation: Any) -> dict[str, Any]:
    """A mapping of ours is described by its own docstring."""
    annotation, text = get_args(annotation) if get_origin(annotation) is Annotated else (annotation, annotation.__doc__)
    option: dict[str, Any] = {"description": text, "type": _kind(annotation)}
    if option["type"] == "list":
        option["elements"] = _kind(get_args(annotation)[0])
    if get_origin(annotation) is Literal:
        option["choices"] = list(get_args(annotation))
    return option


def render() -> dict[str, str]:
    files = {}
    for name, action in collection.actions(with_descriptions=True).items():
        options = {
            key: _option(annotation)
            | ({"default": action.defaults[key]} if key in action.defaults else {"required": True})
            for key, annotation in action.parameters.items()
        }
        documentation = {
            "module": name,
            "short_description": f"{name.removeprefix('internal_').replace('_', ' ').capitalize()} (internal)",
            "description": [" ".join(each.split()) for each in action.description.split("\n\n")],
            "author": "gpufleet.k8s maintainers (!UNKNOWN)",
            "options": options,
        }
        text = yaml.safe_dump(documentation, sort_keys=False, width=100)
        files[f"plugins/modules/{name}.py"] = _FILE.format(mark=MARK, documentation=text)
    return files
