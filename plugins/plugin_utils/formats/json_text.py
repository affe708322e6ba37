"""Reads a user's JSON file strictly, and sets values in it while all else stays as it was typed."""

import itertools
import json
import re
from dataclasses import dataclass
from typing import Any

from ..model.errors import FleetError
from ..model.values import MAX_DEPTH, Data
from .merging import MEND, place, too_deep

_STRING = r'"(?:[^"\\]+|\\.)*"?'
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder(parse_int=float)  # Python refuses to convert a very long integer
_CAUSES = {
    r"//|/\*|#": "a comment, which JSON does not allow",
    "[\u2018\u2019\u201c\u201d]": "a curly quote in place of a straight one",
    "'": "a single quote in place of a double one",
    "<|```": "markup, perhaps from a failed download or a paste",
    r"[^\S \t\r\n]": "a space that is not a plain one",
}


def load(text: str, name: str) -> Data:
    """Parse a text that holds one object. No message quotes a value."""
    brackets = re.findall(r"[][{}]", re.sub(_STRING, "", text))
    if any(depth > MAX_DEPTH for depth in itertools.accumulate(1 if mark in "[{" else -1 for mark in brackets)):
        raise too_deep(name)
    try:
        document = _DECODER.decode(text)
        _check_tokens(text)
    except json.JSONDecodeError as error:
        cause, offset = _cause(error)
        raise FleetError(f"{name} is not valid JSON: {cause} (at {place(text, offset)}).", MEND) from None
    if not isinstance(document, dict):
        raise FleetError(f"{name} does not hold a JSON object (at {place(text, _skip(text, 0))}).", MEND)
    return document


def _check_tokens(text: str) -> None:
    """Find what Python's parser lets through."""
    objects: list[set[str]] = []
    for token in re.finditer(rf"({_STRING})(\s*:)?|[{{}}]|NaN|-?Infinity", text):
        if token[0] == "{":
            objects.append(set())
        elif token[0] == "}":
            objects.pop()
        elif not token[1]:
            raise json.JSONDecodeError(f"a value that JSON lacks, {token[0]}", text, token.start())
        elif token[2]:
            key = json.loads(token[1])
            if key in objects[-1]:
                raise json.JSONDecodeError(f"duplicate key {json.dumps(key[:60])}", text, token.start())
            objects[-1].add(key)


def _cause(error: json.JSONDecodeError) -> tuple[str, int]:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    for pattern, cause in _CAUSES.items():
        if re.match(pattern, after) and not error.msg.startswith("Invalid control"):
            return cause, error.pos
    if error.msg == "Extra data":
        return "more follows the end of the first value; look for a stray } or a second object", error.pos
    if before.endswith(",") and after.startswith(("}", "]")):
        return "a trailing comma", len(before) - 1
    if error.msg.startswith("Illegal trailing comma"):
        return "a trailing comma", error.pos
    if not after:
        return "it ends too early; look for a missing } or ]", error.pos
    if error.msg == "Expecting ',' delimiter":
        return "a missing comma or closing bracket", error.pos
    return error.msg[0].lower() + error.msg[1:].removesuffix(" at"), error.pos


@dataclass(frozen=True)
class _Member:
    start: int
    value: int
    end: int


def _skip(text: str, offset: int) -> int:
    space = _SPACE.match(text, offset)
    return space.end() if space else offset


def _members(text: str, brace: int) -> dict[str, _Member]:
    members = {}
    start = _skip(text, brace + 1)
    while text[start] != "}":
        key, colon = _DECODER.raw_decode(text, start)
        value = _skip(text, _skip(text, colon) + 1)
        end = _DECODER.raw_decode(text, value)[1]
        members[key] = _Member(start, value, end)
        start = _skip(text, end)
        start = _skip(text, start + 1) if text[start] == "," else start
    return members


def _indent(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str, brace: int) -> str | None:
    """Return the file's unit of indentation, or None if it is all on one line."""
    if text[_skip(text, brace + 1)] == "}":
        return "    "
    line = re.search(r'\n([ \t]*)"', text[brace:])
    return line[1].removeprefix(_indent(text, brace)) if line else None


def with_value(text: str, path: tuple[str, ...], value: Any) -> str:
    """Set one value in a valid text. A new key comes last in its object, laid out like the rest."""
    brace = _skip(text, 0)
    step = _step(text, brace)
    newline = "\r\n" if "\r\n" in text else "\n"
    members = _members(text, brace)
    while len(path) > 1 and path[0] in members and text[members[path[0]].value] == "{":
        brace, path = members[path[0]].value, path[1:]
        members = _members(text, brace)
    for key in reversed(path[1:]):
        value = {key: value}

    def literal(item: Any, indent: str) -> str:
        return json.dumps(item, indent=step).replace("\n", newline + indent)

    if path[0] in members:
        member = members[path[0]]
        return text[: member.value] + literal(value, _indent(text, member.start)) + text[member.end :]
    if not members:
        return text[:brace] + literal({path[0]: value}, _indent(text, brace)) + text[_skip(text, brace + 1) + 1 :]
    last = [*members.values()][-1]
    if text[: last.start].rstrip(" \t").endswith("\n"):
        indent = _indent(text, last.start)
        added = f",{newline}{indent}{json.dumps(path[0])}: {literal(value, indent)}"
    else:
        added = f", {json.dumps(path[0])}: {json.dumps(value)}"
    return text[: last.end] + added + text[last.end :]
