"""Reads a user's TOML file, and sets values in it while all else stays as it was typed.

tomlkit needs many seconds for a large file, so it sees only the values that change, and tomllib reads the whole.
It is imported where it is used, so that its absence is reported by `controller.require`.
"""

import copy
import json
import re
import sys
from collections.abc import Iterator
from typing import Any

from ..model.errors import FleetError
from ..model.values import MAX_DEPTH, Data, dig
from . import toml_layout
from .merging import MEND, place, too_deep, within_limit

Edit = tuple[tuple[str, ...], Any]


if sys.version_info >= (3, 11):
    import tomllib

    def _parse(text: str) -> Data:
        return tomllib.loads(text)

else:

    def _parse(text: str) -> Data:
        import tomlkit

        try:
            return tomlkit.parse(text).unwrap()
        except tomlkit.exceptions.TOMLKitError as error:
            # It quotes the whole of a line that has no equals sign, and that may be a password.
            raise ValueError(re.sub('(?s)Invalid key ".*"', "Invalid key", str(error)).rstrip(".")) from None


def load(text: str, name: str) -> Data:
    if toml_layout.is_deeper(text, MAX_DEPTH):
        raise too_deep(name)
    try:
        return _parse(text.removeprefix("\ufeff"))
    except ValueError as error:
        last = text.rstrip().count("\n") + 1
        cause = _without_logins(str(error)).replace("at end of document", f"at its end, line {last}")
        raise FleetError(f"{name} is not valid TOML: {cause}.{_unseen(text)}", MEND) from None


def _unseen(text: str) -> str:
    """Point out a stray character that an editor does not show."""
    found = re.search(r"[^\S \t\r\n]|\r(?!\n)", toml_layout.masked(text))
    return f" It has the invisible character U+{ord(found[0]):04X} at {place(text, found.start())}." if found else ""


def _without_logins(text: str) -> str:
    return re.sub(r'//[^/"]*@', "//", text)


def _same(one: Any, other: Any) -> bool:
    """Unlike in Python, 1 is not true to a daemon, and nan is nan."""
    return json.dumps(one, sort_keys=True, default=str) == json.dumps(other, sort_keys=True, default=str)


def check_types(document: Data, kinds: dict[tuple[str, ...], type], name: str) -> None:
    """Refuse a value of another type than the daemon takes. A list must hold strings."""
    words = {dict: "a table", str: "a string", list: "a list of strings", bool: "true or false"}
    for path, kind in kinds.items():
        value = dig(document, *path, default=kind())
        if not isinstance(value, kind) or (isinstance(value, list) and not all(isinstance(v, str) for v in value)):
            raise FleetError(f"In {name}, {toml_layout.dotted(path)} is not {words[kind]}.", MEND)


def leaves(prefix: tuple[str, ...], table: Data) -> Iterator[Edit]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from leaves((*prefix, key), value)
        else:
            yield (*prefix, key), value


def missing(document: Data, values: list[Edit]) -> list[Edit]:
    """Keep the values that the document does not have yet."""
    return [(path, value) for path, value in values if not _same(dig(document, *path), value)]


def applied(document: Data, edits: list[Edit]) -> Data:
    result = copy.deepcopy(document)
    for path, value in edits:
        table = result
        for key in path[:-1]:
            if not isinstance(table.get(key), dict):
                table[key] = {}
            table = table[key]
        table[path[-1]] = value
    return result


def describe(edit: Edit) -> str:
    path, value = edit
    key = toml_layout.dotted(path)
    secret = re.search("auth|password|token|secret|header|_env$", key, re.I)
    return _without_logins(f"{key} = {'(hidden)' if secret else json.dumps(value, default=str)}")


def edited(text: str, name: str, edits: list[Edit], document: Data) -> str:
    """Apply the edits, and read the result back to be sure that they are all that changed from `document`."""
    from tomlkit.exceptions import TOMLKitError

    if not edits:
        return text
    tables: dict[tuple[str, ...], Data] = {}
    for path, value in edits:
        tables.setdefault(path[:-1], {})[path[-1]] = value
    try:
        layout = toml_layout.Layout(text.removeprefix("\ufeff"))
        for path, values in tables.items():
            layout.set(path, values)
        result = layout.text()
        faithful = _same(load(result, name), applied(document, edits))
    except (TOMLKitError, FleetError, AttributeError, TypeError, ValueError):
        faithful = False
    if not faithful:
        raise FleetError(
            f"{name} is laid out in a way that can't be edited without risk to its other settings.",
            "Set these in it by hand:\n" + "\n".join(map(describe, edits)),
        )
    return within_limit(result, name)
