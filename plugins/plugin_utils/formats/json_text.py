"""Reads a user's JSON file strictly, and names the cause if it is not valid."""

import itertools
import json
import re

from ..model.errors import FleetError
from ..model.values import MAX_DEPTH, Data
from .merging import MEND, place, too_deep

STRING = r'"(?:[^"\\]+|\\.)*"?'

# Python refuses to convert a very long integer.
_DECODER = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) < 100 else float(digits))
_CAUSES = {
    r"//|/\*|#": "a comment, which JSON does not allow",
    "[\u2018\u2019\u201c\u201d]": "a curly quote in place of a straight one",
    "'": "a single quote in place of a double one",
    "<|```": "markup, perhaps from a failed download or a paste",
    r"[^\S \t\r\n]": "a space that is not a plain one",
}


def load(text: str, name: str) -> Data:
    """Parse a text that holds one object. No message quotes a value."""
    brackets = re.findall(r"[][{}]", re.sub(STRING, "", text))
    if any(depth > MAX_DEPTH for depth in itertools.accumulate(1 if mark in "[{" else -1 for mark in brackets)):
        raise too_deep(name)
    try:
        document = _DECODER.decode(text)
        _check_tokens(text)
    except json.JSONDecodeError as error:
        cause, offset = _cause(error)
        raise FleetError(f"{name} is not valid JSON: {cause} (at {place(text, offset)}).", MEND) from None
    if not isinstance(document, dict):
        raise FleetError(
            f"{name} does not hold a JSON object (at {place(text, len(text) - len(text.lstrip()))}).", MEND
        )
    return document


def _check_tokens(text: str) -> None:
    """Find what Python's parser lets through."""
    objects: list[set[str]] = []
    for token in re.finditer(rf"({STRING})(\s*:)?|[{{}}]|NaN|-?Infinity", text):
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
