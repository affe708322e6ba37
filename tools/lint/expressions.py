"""Works out the type of a Jinja expression, and finds the keys and steps in it that its variables do not have."""

from collections.abc import Callable
from types import GenericAlias, NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from jinja2 import nodes

# Filters and tests that give their input, or some of it, back.
_KEEP_TYPE = ("default", "d", "list", "unique", "select", "reject", "intersect", "difference", "union", "sort")
_DICT_METHODS = ("keys", "values", "items")


def without_none(kind: Any) -> Any:
    members = [each for each in get_args(kind) if each is not NoneType]
    return members[0] if get_origin(kind) in (Union, UnionType) and len(members) == 1 else kind


def element_of(kind: Any) -> Any:
    """Return the type of what a loop over it gives."""
    return get_args(kind)[0] if get_origin(kind) in (list, dict) else Any


def choices_of(kind: Any) -> tuple[str, ...]:
    """Name the only texts that a value of this type can be, or hold."""
    if is_typeddict(kind):
        return tuple(get_type_hints(kind))
    kind = element_of(kind) if get_origin(kind) in (list, dict) else kind
    return get_args(kind) if get_origin(kind) is Literal else ()


class Reader:
    """`variable` gives the type of a name. `named` collects each text that was asked for, with the type that has it."""

    def __init__(self, variable: Callable[[str], Any], complain: Callable[[str], None]) -> None:
        self._variable, self._complain = variable, complain
        self.calls: list[nodes.Call] = []
        self.named: set[tuple[Any, str]] = set()

    def type_of(self, node: nodes.Node) -> Any:
        if isinstance(node, nodes.Name):
            return self._variable(node.name)
        if isinstance(node, nodes.Getattr):
            return self._member(self.type_of(node.node), node.attr)
        if isinstance(node, nodes.Getitem):
            self.type_of(node.arg)
            return self._member(self.type_of(node.node), node.arg.value if isinstance(node.arg, nodes.Const) else None)
        if isinstance(node, nodes.Compare):
            return self._comparison(node)
        if isinstance(node, nodes.Filter | nodes.Test) and node.node:
            return self._filtered(node, self.type_of(node.node))
        if isinstance(node, nodes.CondExpr) and node.expr2:
            self.type_of(node.test)
            first, second = self.type_of(node.expr1), self.type_of(node.expr2)
            return first if first == second or isinstance(node.expr2, nodes.List) else Any
        if isinstance(node, nodes.Call):
            self.calls.append(node)
        for child in node.iter_child_nodes():
            self.type_of(child)
        return Any

    def _member(self, owner: Any, key: object) -> Any:
        owner = without_none(owner)
        if key in _DICT_METHODS and (is_typeddict(owner) or get_origin(owner) is dict):
            return Any
        if is_typeddict(owner) and key is not None:
            if key not in (keys := get_type_hints(owner)):
                self._complain(f"{owner.__name__} has no key {key!r}")
            return without_none(keys.get(str(key), Any))
        if get_origin(owner) is dict:
            return get_args(owner)[1]
        if isinstance(key, str) and owner is not Any:
            self._complain(f"{key!r} is read from what is no mapping")
        return element_of(owner)

    def _look_for(self, kind: Any, within: nodes.Node, wanted: bool = True) -> None:
        choices, holds_mappings = choices_of(kind), get_origin(kind) is list and is_typeddict(element_of(kind))
        constants = within.items if isinstance(within, nodes.List | nodes.Tuple) else [within]
        for text in (each.value for each in constants if isinstance(each, nodes.Const) and isinstance(each.value, str)):
            self.named |= {(kind, text)} if wanted else set()
            if holds_mappings:
                self._complain(f"{text!r} is looked for in a list of {element_of(kind).__name__}")
            elif choices and text not in choices:
                self._complain(f"{text!r} is none of: {', '.join(choices)}")

    def _comparison(self, node: nodes.Compare) -> Any:
        left = self.type_of(node.expr)
        for operand in node.ops:
            self._look_for(self.type_of(operand.expr), node.expr, wanted=operand.op != "notin")
            self._look_for(left, operand.expr)
        return Any

    def _filtered(self, node: nodes.Filter | nodes.Test, kind: Any) -> Any:
        for argument in [*node.args, *node.kwargs]:
            self.type_of(argument)
        # The first argument of these is the name of a test or a filter.
        for argument in node.args[node.name in ("select", "reject", "map") :]:
            self._look_for(kind, argument)
        if node.name == "map" and node.args[1:] and node.args[0] == nodes.Const("extract"):
            return GenericAlias(list, self._member(self.type_of(node.args[1]), None))
        return kind if isinstance(node, nodes.Filter) and node.name in _KEEP_TYPE else Any
