"""Changes values in a user's YAML or JSON file while all else stays as it was typed."""

import contextlib
import json
import re
from typing import Any

import yaml

from ..model.errors import FleetError
from ..model.facts import UserFile
from ..model.values import Data, plain
from . import yaml_tree
from .merging import MEND, Merge, text_of, within_limit
from .yaml_tree import Node

Path = tuple[str | int, ...]

_GONE = object()
_KINDS: dict[type, str] = {dict: "a mapping", list: "a list", str: "a string"}
_TO_DASH = re.compile(r"(?:\s|#[^\n]*\n|[&!]\S*\s)*-")


class Document:
    """Each edit is spliced into the text, which is then parsed again to see that only that value has changed."""

    def __init__(self, file: UserFile, name: str) -> None:
        self.name = name
        self.changes: list[str] = []
        self.notes: list[str] = []
        self._original = text_of(file, name)
        self.text = self._original.removeprefix("\ufeff")
        self.data, self._root = yaml_tree.load(self.text, name)

    def get(self, path: Path, kind: type) -> Any:
        """Return a value that must be of this kind, or an empty one if it is absent."""
        if not path:
            return self.data
        if isinstance(path[-1], int):
            value = self.get(path[:-1], list)[path[-1]]
        else:
            value = self.get(path[:-1], dict).get(path[-1])
        if value is not None and not isinstance(value, kind):
            raise FleetError(f"In {self.name}, {_dotted(path)} is not {_KINDS[kind]}.", MEND)
        return kind() if value is None else value

    def entries(self, path: Path) -> list[tuple[Path, Data]]:
        """Return the mappings of a list, each with its path."""
        return [((*path, index), self.get((*path, index), dict)) for index in range(len(self.get(path, list)))]

    def set(self, path: Path, value: Any, change: str = "") -> None:
        """Set a value, creating its parents. `change` is what to report, and never quotes the user's values."""
        parent, last = self.get(path[:-1], list if isinstance(path[-1], int) else dict), path[-1]
        if last in (range(len(parent)) if isinstance(last, int) else parent):
            if parent[last] == value and type(parent[last]) is type(value):
                return
        elif not parent and len(path) > 1:
            self.set(path[:-1], [value] if isinstance(last, int) else {last: value}, change)
            return
        self._edit(path, value, change)

    def append(self, path: Path, value: Any, change: str = "") -> None:
        self.set((*path, len(self.get(path, list))), value, change)

    def delete(self, path: Path, change: str = "") -> None:
        parent = self.get(path[:-1], list if isinstance(path[-1], int) else dict)
        if len(parent) == 1 and len(path) > 1:
            self._edit(path[:-1], type(parent)(), change)
        else:
            self._edit(path, _GONE, change)

    def result(self) -> Merge:
        text = within_limit(self.text, self.name) if self.changes else self._original
        return Merge(self.name, text, self.changes, {}, self.notes)

    def _edit(self, path: Path, value: Any, change: str) -> None:
        expected = parent = plain(self.data)
        for step in path[:-1]:
            parent = parent[step]
        if value is _GONE:
            del parent[path[-1]]
        elif isinstance(parent, list) and path[-1] == len(parent):
            parent.append(value)
        else:
            parent[path[-1]] = value
        with contextlib.suppress(LookupError, FleetError):
            start, end, new = _splice(self.text, self._root, path, value)
            text = self.text[:start] + new.replace("\n", "\r\n" if "\r\n" in self.text else "\n") + self.text[end:]
            data, root = yaml_tree.load(text, self.name)
            if data == expected:
                self.text, self.data, self._root = text, data, root
                if change and change not in self.changes:
                    self.changes.append(change)
                return
        raise FleetError(
            f"In {self.name}, {_dotted(path)} can't be changed alone: an anchor, an alias or its layout is in the way.",
            "Write that part out in plain YAML; nothing was changed.",
        )


def _dotted(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def _members(text: str, node: Node) -> list[tuple[int, Node]]:
    """Return where each member starts, which is at its key or dash, and its value."""
    if node.kind == "mapping":
        return [(key.start, value) for key, value in zip(node.children[::2], node.children[1::2], strict=True)]
    if node.kind != "list":
        raise LookupError
    if node.flow:
        return [(item.start, item) for item in node.children]
    dashes = [_TO_DASH.match(text, offset) for offset in (node.start, *(item.end for item in node.children))]
    return [(dash.end() - 1, item) for dash, item in zip(dashes, node.children, strict=False) if dash]


def _index(node: Node, step: str | int) -> int:
    """Return a member's position. That of a new one is past the last."""
    return step if isinstance(step, int) else [*node.keys(), step].index(step)


def _splice(text: str, node: Node, path: Path, value: Any) -> tuple[int, int, str]:
    for step in path[:-1]:
        node = _members(text, node)[_index(node, step)][1]
    members, index = _members(text, node), _index(node, path[-1])
    if value is _GONE:
        return *_extent(text, node, members, index), ""
    if node.flow:
        return _in_flow(text, node, members, path[-1], value)
    indent = " " * len(_before(text, members[0][0]))
    member = _block([value] if node.kind == "list" else {path[-1]: value}, indent)
    if index == len(members):
        end = _line_end(text, node.end)
        return end, end, f"\n{indent}{member}"
    start, old = members[index]
    if old.end > old.start and old.kind == "scalar" and not isinstance(value, dict | list):
        return old.start, old.end, _block([value], indent).removeprefix("- ")
    # A comment on the line stays on that line.
    end = _line_end(text, old.end)
    first, newline, rest = member.partition("\n")
    return start, end, first + text[old.end : end] + newline + rest


def _in_flow(
    text: str, node: Node, members: list[tuple[int, Node]], key: str | int, value: Any
) -> tuple[int, int, str]:
    index, label = _index(node, key), "" if isinstance(key, int) else f"{json.dumps(key)}: "
    if not members:  # only the root is ever added to while it is empty
        return node.start, node.end, json.dumps({key: value}, indent=4)
    start, old = members[min(index, len(members) - 1)]
    indent = _before(text, start)
    if indent.strip():
        separator, literal = ", ", json.dumps(value)
    else:
        outer = re.sub(r"\S.*", "", _before(text, node.start))
        separator = f",\n{indent}"
        literal = json.dumps(value, indent=indent.removeprefix(outer)).replace("\n", f"\n{indent}")
    return (old.start, old.end, literal) if index < len(members) else (old.end, old.end, separator + label + literal)


def _extent(text: str, node: Node, members: list[tuple[int, Node]], index: int) -> tuple[int, int]:
    """Return what goes with a member: its lines, or one of its commas. The comments of other members stay."""
    start, value = members[index]
    if node.flow and index:
        return members[index - 1][1].end, value.end
    if node.flow or _before(text, start).strip() or start == 0:
        return start, members[index + 1][0]
    return len(text[:start].rstrip(" ").removesuffix("\n").removesuffix("\r")), _line_end(text, value.end)


def _block(value: Any, indent: str) -> str:
    return yaml.safe_dump(plain(value), sort_keys=False, width=1 << 20).rstrip("\n").replace("\n", f"\n{indent}")


def _before(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def _line_end(text: str, offset: int) -> int:
    return offset + len(re.split(r"[\r\n]", text[offset:], maxsplit=1)[0])
