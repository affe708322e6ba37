"""Reads a user's YAML or JSON file strictly, with the place of each value in its text.

PyYAML reads YAML 1.1, as Kubernetes and Volcano do, so `on` and `yes` mean here what they mean there.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from ..model.errors import FleetError
from ..model.values import MAX_DEPTH, Data
from . import json_text
from .merging import MAX_BYTES, MEND, place, too_deep

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass
class Node:
    start: int
    end: int  # of its last value, before any comment
    kind: str = "scalar"  # or "alias", "mapping", "list"
    flow: bool = False
    text: str = ""
    children: list["Node"] = field(default_factory=list)  # of a mapping: key, value, key, value
    size: int = 1  # size and height count what aliases stand for
    height: int = 0

    def keys(self) -> list[str]:
        return [key.text for key in self.children[::2]]


def load(text: str, name: str) -> tuple[Data, Node]:
    """Parse a text that holds one mapping, or nothing. No message quotes a value."""
    if re.match(r'\s*\{\s*"', text):
        # Kubernetes takes this for JSON, not all of which is YAML.
        return json_text.load(text, name), _json_tree(text)
    try:
        root = _tree(text, name)
        data = next(yaml.load_all(text, _LOADER), None)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # the scanner reads ahead, and has a limit of its own
            raise too_deep(name) from None
        marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
        where = ", in what begins at ".join(dict.fromkeys(place(text, mark.index) for mark in marks))
        raise FleetError(f"{name} is not valid YAML: {error.problem} (at {where}).", MEND) from None
    except yaml.reader.ReaderError as error:
        where = place(text, text.find(chr(error.character)))
        raise FleetError(f"{name} is not valid YAML: it has a control character (at {where}).", MEND) from None
    except (ValueError, LookupError, AttributeError):  # PyYAML's own, on 2024-13-01 or `!!bool maybe`
        raise FleetError(f"{name} has a date, number or tag that can't be read.", "Put that value in quotes.") from None
    if data is not None and not isinstance(data, dict):
        raise FleetError(f"{name} does not hold a YAML mapping (at {place(text, root.start)}).", MEND)
    return data or {}, root


def _json_tree(text: str) -> Node:
    """The text is valid, so its tokens are all that it takes."""
    opened = [Node(0, 0)]
    for token in re.finditer(rf"{json_text.STRING}|[][{{}}]|[^][{{}},:\s]+", text):
        if token[0] in ("}", "]"):
            opened.pop().end = token.end()
            continue
        kind = {"{": "mapping", "[": "list"}.get(token[0], "scalar")
        node = Node(*token.span(), kind, flow=kind != "scalar", text=json.loads(token[0]) if token[0][0] == '"' else "")
        opened[-1].children.append(node)
        opened += [node] * node.flow
    return opened[0].children[0]


def _tree(text: str, name: str) -> Node:
    documents = Node(0, 0, "list")
    stack: list[tuple[Node, str | None]] = [(documents, None)]
    anchors: dict[str | None, Node] = {}
    event: Any
    for event in yaml.parse(text, _LOADER):
        start, end = event.start_mark.index, event.end_mark.index
        node = Node(start, end)
        anchor = getattr(event, "anchor", None)
        if isinstance(event, yaml.CollectionStartEvent):
            node.kind = "mapping" if isinstance(event, yaml.MappingStartEvent) else "list"
            node.flow, node.height = bool(event.flow_style), 1
            stack.append((node, anchor))
        elif isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent):
            if isinstance(event, yaml.CollectionEndEvent):
                node, anchor = stack.pop()
                node.end = end if node.flow else node.children[-1].end
                _check_keys(node, text, name)
            elif isinstance(event, yaml.ScalarEvent):
                node.text, node.size = event.value, 1 + len(event.value)
                node.end = node.start + len(text[node.start : node.end].rstrip())
            elif anchor in anchors:
                node.kind, node.size, node.height = "alias", anchors[anchor].size, anchors[anchor].height
            else:
                raise FleetError(f"{name} has an alias of nothing complete (at {place(text, node.start)}).", MEND)
            if anchor:
                anchors.setdefault(anchor, node)
            parent = stack[-1][0]
            parent.children.append(node)
            parent.size, parent.height = parent.size + node.size, max(parent.height, node.height + 1)
            if parent.size > 2 * MAX_BYTES:
                raise FleetError(f"{name} is larger than 1 MiB once its aliases are expanded.", MEND)
        if max(len(stack) - 1, node.height) > MAX_DEPTH:
            raise too_deep(name)
    for extra in documents.children[1:]:
        if extra.end > extra.start:
            raise FleetError(f"{name} holds a second YAML document (at {place(text, extra.start)}).", MEND)
    return documents.children[0] if documents.children else Node(len(text), len(text))


def _check_keys(node: Node, text: str, name: str) -> None:
    seen = set()
    for key in node.children[::2] if node.kind == "mapping" else ():
        if key.kind == "scalar" and key.text in seen:
            raise FleetError(f"{name} has the key {key.text[:60]} twice (at {place(text, key.start)}).", MEND)
        seen.add(key.text)
