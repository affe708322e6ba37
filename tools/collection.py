"""Imports the collection's own code from this checkout, for the tools that read its types."""

import importlib
import inspect
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, get_type_hints

ROOT = Path(__file__).resolve().parents[1]
PLUGINS = "ansible_collections.gpufleet.k8s.plugins"


class Action(NamedTuple):
    description: str
    parameters: dict[str, Any]  # the type of each
    defaults: dict[str, Any]
    result: Any


def load(name: str) -> ModuleType:
    if str(ROOT / "collections") not in sys.path:
        sys.path.insert(0, str(ROOT / "collections"))
    return importlib.import_module(f"{PLUGINS}.{name}")


def actions(with_descriptions: bool = False) -> dict[str, Action]:
    found = {}
    for path in sorted(ROOT.glob("plugins/action/*.py")):
        module = load(f"action.{path.stem}")
        types = get_type_hints(module.ActionModule.act, include_extras=with_descriptions)
        result, parameters = types.pop("return"), inspect.signature(module.ActionModule.act).parameters.values()
        defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
        found[path.stem] = Action(module.__doc__ or "", types, defaults, result)
    return found
