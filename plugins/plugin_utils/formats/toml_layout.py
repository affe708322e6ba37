"""Finds the statements of a TOML text, so that one can be changed or added without touching the others."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ..model.values import Data

Path = tuple[str, ...]

# Strings and comments. No closing quote is required, so that a broken file causes no backtracking.
_OPAQUE = re.compile(
    r'"""(?:[^"\\]+|\\.|"(?!""))*"{0,5}'
    r"|'''(?:[^']+|'(?!''))*'{0,5}"
    r'|"(?:[^"\\\n]+|\\.)*"?'
    r"|'[^'\n]*'?|#[^\n]*",
    re.S,
)
_STEP = "  "


def is_deeper(text: str, limit: int) -> bool:
    """Say whether tables and arrays nest beyond the limit. The text need not be valid."""
    table = depth = 0
    in_key, in_header = True, False
    opened: list[tuple[int, bool]] = []
    for mark in re.findall(r"[][{}.,=\n]", _OPAQUE.sub("", text)):
        if mark == "\n":
            if not opened:
                table = depth if in_header else table
                depth, in_key, in_header = table, True, False
        elif mark == ".":
            depth += in_key
        elif mark == "=":
            in_key = False
        elif mark == "[" and in_key and not opened:
            depth, in_header = 1, True
        elif mark in "[{":
            depth, in_key = depth + 1, mark == "{"
            opened.append((depth, in_key))
        elif opened:
            depth, in_key = opened[-1] if mark == "," else opened.pop()
        if depth > limit:
            return True
    return False


def dotted(path: Path) -> str:
    return ".".join(
        key if re.fullmatch(r"[\w-]+", key, re.ASCII) else json.dumps(key, ensure_ascii=False) for key in path
    )


def masked(text: str) -> str:
    """Blank out comments and fill in strings, at the same length: what punctuation remains is syntax."""
    return _OPAQUE.sub(lambda found: (" " if found[0][0] == "#" else "_") * len(found[0]), text)


def _path(text: str, mask: str) -> Path:
    keys = (text[part.start() : part.end()] for part in re.finditer(r"[^][.\s]+", mask))
    return tuple(_unquoted(key) if key[0] in "\"'" else key for key in keys)


def _unquoted(key: str) -> str:
    import tomlkit

    return str(tomlkit.value(key)) if "\\" in key else key[1:-1]


def _literal(value: Any) -> str:
    import tomlkit

    holder = tomlkit.array()  # inside which every table is inline
    holder.append(value)
    return holder.as_string()[1:-1]


def _changed(literal: str, path: Path, value: Any) -> str:
    """Set a value inside another. An empty path stands for the whole."""
    import tomlkit

    table: Any = tomlkit.parse(f"v = {literal}")
    document, path = table, ("v", *path)
    while len(path) > 1 and path[0] in table:
        table, path = table[path[0]], path[1:]
    for key in reversed(path[1:]):
        value = {key: value}
    current = table.get(path[0])
    if isinstance(current, list) and isinstance(value, list) and _is_subset(value, current):
        # Item by item, so that the comments beside the others stay.
        kept = set(value)
        for index in reversed([index for index, item in enumerate(current) if item not in kept]):
            del current[index]
    else:
        table[path[0]] = tomlkit.value(_literal(value))
    return tomlkit.dumps(document).removeprefix("v = ")


def _is_subset(part: list[Any], whole: list[Any]) -> bool:
    kept = set(part) if all(isinstance(item, str) for item in [*part, *whole]) else None
    return kept is not None and [item for item in whole if item in kept] == part


def _shared(one: Path, other: Path) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


@dataclass
class _Line:
    """A header, a key with all lines of its value, or a line with neither. `path` starts at the document's root."""

    text: str
    path: Path = ()
    value: slice | None = None

    @property
    def indent(self) -> str:
        return self.text[: len(self.text) - len(self.text.lstrip(" \t"))]


@dataclass
class _Section:
    path: Path
    lines: list[_Line] = field(default_factory=list)

    def end(self) -> int:
        """Return the place after the last statement. Comments that follow it are about what comes next."""
        return next((at for at in range(len(self.lines), 0, -1) if self.lines[at - 1].path), 0)


class Layout:
    """A valid TOML text, cut at its table headers."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._sections = [_Section(())]
        if text and not text.endswith("\n"):
            text += self._newline
        mask = masked(text)
        start = depth = 0
        for mark in re.finditer(r"[][{}\n]", mask):
            depth += (mark[0] in "[{") - (mark[0] in "]}")
            if mark[0] == "\n" and not depth:
                self._read(text[start : mark.end()], mask[start : mark.end()])
                start = mark.end()

    def _read(self, text: str, mask: str) -> None:
        line = _Line(text)
        key, equals, value = mask.partition("=")
        if equals:
            line.path = self._sections[-1].path + _path(text, key)
            line.value = slice(len(mask) - len(value.lstrip()), len(mask.rstrip()))
        elif "[" in mask:
            line.path = _path(text, mask)
            self._sections.append(_Section(line.path))
        self._sections[-1].lines.append(line)

    def text(self) -> str:
        return "".join(line.text for section in self._sections for line in section.lines)

    def set(self, table: Path, values: Data) -> None:
        """Set keys of one table, however the text spells that table."""
        above = [section for section in self._sections if table[: len(section.path)] == section.path]
        keys = {line.path: line for section in above for line in section.lines if line.value}
        new = {}
        for key, value in values.items():
            path = (*table, key)
            line = next((keys[path[:end]] for end in range(1, len(path) + 1) if path[:end] in keys), None)
            if line:
                self._replace(line, path, value)
            else:
                new[key] = value
        if new:
            self._add(max(above, key=lambda section: len(section.path)), table, new)

    def _replace(self, line: _Line, path: Path, value: Any) -> None:
        span = line.value or slice(0, 0)
        literal = _changed(line.text[span].replace("\r\n", "\n"), path[len(line.path) :], value)
        literal = literal.replace("\n", self._newline)
        line.text = line.text[: span.start] + literal + line.text[span.stop :]
        line.value = slice(span.start, span.start + len(literal))

    def _add(self, section: _Section, table: Path, values: Data) -> None:
        """`section` is that of the table, or of its nearest ancestor that has a header."""
        depth = len(section.path)
        # A table that dotted keys have opened can't be given a header, and is continued in the same way.
        if depth < len(table) and not any(line.value and _shared(line.path, table) > depth for line in section.lines):
            section, depth = self._open(table), len(table)
        at = section.end()
        indent = section.lines[at - 1].indent if at else ""
        if at and not section.lines[at - 1].value and self._is_indented():
            indent += _STEP
        if not at and len(self._sections) == 1:
            at = len(section.lines)
        lines = []
        for key, value in values.items():
            start, literal = f"{indent}{dotted((*table[depth:], key))} = ", _literal(value)
            span = slice(len(start), len(start) + len(literal))
            lines.append(_Line(start + literal + self._newline, (*table, key), span))
        section.lines[at:at] = lines

    def _is_indented(self) -> bool:
        return any(line.path and line.indent for section in self._sections for line in section.lines)

    def _open(self, table: Path) -> _Section:
        """Add a header: before the table's own children, or else after its closest relatives."""
        shared = [_shared(section.path, table) for section in self._sections]
        at = shared.index(len(table)) if len(table) in shared else len(shared) - shared[::-1].index(max(shared))
        before = self._sections[at - 1]
        end = before.end() if at < len(self._sections) else len(before.lines)
        indent = _STEP * (len(table) - 1) if self._is_indented() else ""
        section = _Section(table, [_Line(f"{indent}[{dotted(table)}]{self._newline}", table), *before.lines[end:]])
        del before.lines[end:]
        if before.lines and before.lines[-1].text.strip():
            before.lines.append(_Line(self._newline))
        self._sections.insert(at, section)
        return section
