"""Holds the roles and playbooks to the plan's types and the actions' parameters.

It fails on a variable, a key or a step that does not exist, even behind `is defined` or `default()`; on a variable
that no task reads; on an argument that an action does not take; and on a step that no task carries out. A task does
that by naming the step in a condition. Where the step's data decides instead, a comment right above the task says
so: `# Carries out: signing, order`.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_type_hints, is_typeddict

import jinja2
import yaml
from jinja2 import nodes

from .. import collection
from .expressions import Reader, choices_of, element_of, without_none

_PREFIX = "gpufleet.k8s."
_CONDITIONS = ("when", "until", "changed_when", "failed_when")
_NESTED = ("tasks", "block", "rescue", "always")
_ANSIBLES = re.compile(
    r"ansible_(check_mode|failed_result|play_(batch|hosts|hosts_all))|inventory_hostname|omit|lookup|query|now"
)
# These are read by run/state.py, and by no task.
_FOR_ACTIONS = {"__gpu_outside", "__gpu_key_source", "__gpu_closed"}
_CARRIES_OUT = re.compile(r"# Carries out: (.*)\n(?:\s*#.*\n)* *- name:")
_JINJA = jinja2.Environment()

Task = dict[str, Any]


def _tasks(items: list[Task]) -> Iterator[Task]:
    """A play counts as one too."""
    for task in items:
        yield task
        for key in _NESTED:
            yield from _tasks(task.get(key, []))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts(each)


class Checker:
    def __init__(self, root: Path) -> None:
        self.problems: list[str] = []
        self._root, self._actions, self._where = root, collection.actions(), ""
        self._plan = collection.load("plugin_utils.model.plan")
        patterns = (
            "roles/*/tasks/*.yml",
            "roles/*/vars/*.yml",
            "playbooks/*.yml",
            "playbooks/plays/*",
            "playbooks/tasks/*",
        )
        self._files = {path: path.read_text(encoding="utf-8") for each in patterns for path in sorted(root.glob(each))}
        self._tasks: list[tuple[Path, Task]] = []
        for path, text in self._files.items():
            loaded = yaml.safe_load(text)
            self._tasks += [(path, task) for task in _tasks([{"vars": loaded}] if isinstance(loaded, dict) else loaded)]
        self._declared = {"__gpu_job": self._plan.JobName, "__gpu_layer": self._plan.Scope}
        self._read = set(_FOR_ACTIONS)
        self._carried_out: set[tuple[Any, str]] = set()
        self._registered: dict[str, Any] = {}
        self._assigned: dict[str, list[Any]] = {}
        self._item: Any = None  # the type of the loop's item, in a task that has one
        self._reader = Reader(self._variable, self._complain)
        for __, task in self._tasks:
            self._define(task)

    def _complain(self, text: str) -> None:
        self.problems.append(f"{self._where}: {text}")

    def _action_of(self, task: Task) -> str:
        return next((key for key in task if key.removeprefix(_PREFIX) in self._actions), "")

    def _define(self, task: Task) -> None:
        if "register" in task:
            action = self._action_of(task).removeprefix(_PREFIX)
            self._registered[task["register"]] = self._actions[action].result if action and "loop" not in task else Any
        for name, value in {**task.get("vars", {}), **task.get("ansible.builtin.set_fact", {})}.items():
            self._assigned.setdefault(name, []).append(value)
        if name := task.get("loop_control", {}).get("loop_var"):
            self._assigned.setdefault(name, []).append(None)

    def _variable(self, name: str) -> Any:
        self._read.add(name)
        if name in self._declared or name in self._registered:
            return {**self._registered, **self._declared}[name]
        if name in self._assigned:
            # Only one that is another name for a part of the plan has a type of its own.
            values = self._assigned[name]
            is_alias = len(values) == 1 and name not in str(values[0])
            return self._type_of(values[0], Reader(self._variable, lambda text: None)) if is_alias else Any
        if name == "item" and self._item is not None:
            return self._item
        if not _ANSIBLES.fullmatch(name):
            self._complain(f"no task sets the variable {name}")
        return Any

    def _type_of(self, value: Any, reader: Reader | None = None) -> Any:
        """Check every template in a value. It has a type if it is one expression."""
        kinds = []
        for text in _texts(value):
            for statement in _JINJA.parse(text).body:
                parts = statement.nodes if isinstance(statement, nodes.Output) else [statement]
                kinds += [(reader or self._reader).type_of(each) for each in parts]
        return kinds[0] if isinstance(value, str) and len(kinds) == 1 else Any

    def _assign(self, name: str, wanted: Any, value: Any) -> None:
        found = self._type_of(value)
        if isinstance(value, str) and "{{" not in value and choices_of(wanted) and value not in choices_of(wanted):
            self._complain(f"{name} is {value!r}, which is none of: {', '.join(choices_of(wanted))}")
        elif found not in (Any, without_none(wanted)) and not self._extends(found, wanted):
            self._complain(f"{name} takes {wanted}, and is given {found}")

    @staticmethod
    def _extends(found: Any, wanted: Any) -> bool:
        """An action's result is a plan with further keys."""
        return (
            is_typeddict(wanted)
            and is_typeddict(found)
            and get_type_hints(wanted).items() <= get_type_hints(found).items()
        )

    def _check_arguments(self, name: str, given: Task) -> None:
        action = self._actions[name]
        for key in sorted(action.parameters.keys() - action.defaults.keys() - given.keys()):
            self._complain(f"{name} needs the argument {key}")
        for key, value in given.items():
            if key in action.parameters:
                self._assign(key, action.parameters[key], value)
            else:
                self._complain(f"{name} takes no argument {key}")

    def _check_lookups(self) -> None:
        lookup = collection.load("lookup.internal_hosts")
        for call in self._reader.calls:
            words = [each.value if isinstance(each, nodes.Const) else None for each in call.args]
            if words[:1] == [f"{_PREFIX}internal_hosts"]:
                unknown = {*words[1:]} - {*lookup.TERMS} | {each.key for each in call.kwargs} - {*lookup.OPTIONS}
                for word in unknown:
                    self._complain(f"the lookup internal_hosts does not know {word!r}")

    def _check(self, task: Task) -> None:
        self._item, self._reader.named, self._reader.calls = None, set(), []
        self._item = element_of(self._type_of(task["loop"])) if "loop" in task else None
        for key, value in task.items():
            if key in _CONDITIONS:
                self._type_of([f"{{{{ {each} }}}}" for each in _texts(value)])
            elif key == self._action_of(task):
                self._check_arguments(key.removeprefix(_PREFIX), value or {})
            elif key == "vars":
                for name, each in value.items():
                    self._assign(name, self._declared[name], each) if name in self._declared else self._type_of(each)
            elif key not in (*_NESTED, "loop"):
                self._type_of(value)
        self._check_lookups()
        # A file that is included for any of several steps must itself tell them apart.
        if len(self._reader.named) == 1 or not any(".include_" in key for key in task):
            self._carried_out |= self._reader.named

    def _check_steps(self) -> None:
        parts = get_type_hints(self._plan.HostPlan)
        steps = {role: get_type_hints(parts[role])["steps"] for role in (*choices_of(self._plan.Role), "job")}
        for path, text in self._files.items():
            self._where = str(path.relative_to(self._root))
            role = path.parts[-3] if path.parts[-4] == "roles" else "job"
            for step in ", ".join(_CARRIES_OUT.findall(text)).replace(",", " ").split():
                self._carried_out.add((steps[role], step))
                if step not in choices_of(steps[role]):
                    self._complain(f"{role} has no step {step!r}")
        for role, kind in steps.items():
            self._where = role
            for step in choices_of(kind):
                if (kind, step) not in self._carried_out:
                    self._complain(f"no task carries out the step {step!r}")

    def run(self) -> list[str]:
        for path, task in self._tasks:
            self._where = f"{path.relative_to(self._root)}: {task.get('name', 'vars')}"
            self._check(task)
        self._check_steps()
        self._where = "roles and playbooks"
        for name in sorted({*self._assigned, *self._registered} - self._read):
            self._complain(f"no task reads the variable {name}")
        return list(dict.fromkeys(self.problems))


if __name__ == "__main__":
    sys.exit("\n".join(Checker(collection.ROOT).run()) or 0)
