"""Merges the nvidia runtime into Docker's daemon.json, in step with the flags that dockerd is started with."""

import json
from typing import Any

from ...formats import json_text
from ...formats.merging import MEND, Merge, text_of, within_limit
from ...formats.yaml_text import Document
from ...model.errors import FleetError
from ...model.facts import UserFile
from ...model.values import Data
from .wanted import Wanted, binary_notes, choose_default

_STOCK = ("runc", "io.containerd.runc.v2")
_SHORT_FLAGS = {
    "b": "bridge",
    "D": "debug",
    "g": "graph",
    "G": "group",
    "H": "host",
    "l": "log-level",
    "p": "pidfile",
    "s": "storage-driver",
}
# dockerd reads the members of any other object, such as "proxies", as if they stood at the top level.
_WHOLE_OBJECTS = (
    "builder",
    "cluster-store-opts",
    "default-network-opts",
    "default-ulimits",
    "features",
    "log-opts",
    "runtimes",
)

Flags = dict[str, list[str]]


def merge(file: UserFile, path: str, wanted: Wanted, flags: list[str]) -> Merge:
    """`flags` is dockerd's command line, with its variables expanded."""
    original = text_of(file, path)
    text = original.removeprefix("\ufeff")
    text = text if text.strip() else "{}\n"
    config = json_text.load(text, path)
    given = _parse(flags)
    _check_types(config, path)
    _check_conflicts(config, given, path)

    in_file = config.get("runtimes") or {}
    pairs = (value.partition("=") for value in given.get("add-runtime", []))
    by_flag = {name.strip().lower(): {"path": program.strip()} for name, __, program in pairs}
    runtimes = {**by_flag, **in_file}
    edits: dict[tuple[str, ...], Any] = {}
    nvidia = runtimes.get("nvidia") or {}
    binary = _field(nvidia, "path")
    if wanted.nvidia_binary and not binary and not _field(nvidia, "runtimeType"):
        binary, runtimes["nvidia"] = wanted.nvidia_binary, nvidia
        if nvidia:
            edits["runtimes", "nvidia", next((key for key in nvidia if key.lower() == "path"), "path")] = binary
        else:
            edits["runtimes", "nvidia"] = {"path": binary, "runtimeArgs": []}

    current = given.get("default-runtime", [config.get("default-runtime")])[-1] or "runc"
    if "default-runtime" in given:
        default = _default_by_flag(current, wanted)
    else:
        default = choose_default(current, _field(runtimes.get(current) or {}, "path"), _STOCK, wanted, path)
    if default != current:
        edits["default-runtime",] = default
    # A name with a dot is that of a containerd shim, which needs no entry.
    if default not in runtimes and default not in _STOCK and "." not in default:
        raise FleetError(
            f"Docker's default runtime is {default}, which {path} does not define, so dockerd does not start.",
            'Add it to "runtimes", or make runc the default.',
        )
    if edits:
        # On a reload the file's runtimes replace those of the flags, and Docker 20.10 checks the file by itself.
        edits |= {("runtimes", name): entry for name, entry in by_flag.items() if name not in in_file}

    if edits:
        document = Document({"text": text}, path)
        for key, value in edits.items():
            document.set(key, value)
        text = document.text
    # What only a flag adds is gone after any reload, if the file has runtimes too.
    names = (
        runtimes if edits or "runtimes" not in config else [name for name in runtimes if name in (*in_file, "nvidia")]
    )
    return Merge(
        path,
        within_limit(text, path) if edits else original,
        [f"{'.'.join(key)} = {json.dumps(value)}" for key, value in edits.items()],
        {"default": default, "names": sorted({"runc", *names})},
        binary_notes(binary, wanted, path),
        binary,
    )


def _parse(flags: list[str]) -> Flags:
    """Map each flag's long name to its values. For a switch, the value means nothing."""
    given: Flags = {}
    for word, following in zip(flags, [*flags[1:], ""], strict=False):
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            given.setdefault(name, []).append(value if equals else following)
        elif word.startswith("-") and word[1:2] in _SHORT_FLAGS:
            given.setdefault(_SHORT_FLAGS[word[1]], [])
    return given


def _field(entry: Data, name: str) -> Any:
    """Go matches a field's name in any case, and the last match wins."""
    return next((value or "" for key, value in reversed(entry.items()) if key.lower() == name.lower()), "")


def _check_types(config: Data, path: str) -> None:
    def check(name: str, value: Any, kind: type) -> None:
        if value is not None and not isinstance(value, kind):
            raise FleetError(f"In {path}, {name} is not {'an object' if kind is dict else 'a string'}.", MEND)

    check("default-runtime", config.get("default-runtime"), str)
    check("runtimes", config.get("runtimes"), dict)
    runtimes = config.get("runtimes") or {}
    check("runtimes.nvidia", runtimes.get("nvidia"), dict)
    check("runtimes.nvidia.path", _field(runtimes.get("nvidia") or {}, "path"), str)
    if "runc" in runtimes:
        raise FleetError(f"{path} defines a runtime named runc, a name that Docker reserves.", "Rename or remove it.")
    for key in config:
        if key != key.lower() and key.lower() in ("runtimes", "default-runtime"):
            raise FleetError(f"{path} has the key {key}, which dockerd rejects.", f"Write it as {key.lower()}.")


def _check_conflicts(config: Data, given: Flags, path: str) -> None:
    keys: set[str] = set()
    for key, value in config.items():
        keys.update(value if isinstance(value, dict) and key not in _WHOLE_OBJECTS else [key])
    for flag in given:
        # A flag that can be repeated has the plural as its key.
        for key in keys & {flag, f"{flag}s", f"{flag.removesuffix('y')}ies"}:
            raise FleetError(
                f'"{key}" is set in {path}, and as --{flag} on dockerd\'s command line, so dockerd does not start.',
                "Remove one of them; `systemctl cat docker` shows where the flag is set.",
            )


def _default_by_flag(current: str, wanted: Wanted) -> str:
    needed = choose_default(current, "", [current], wanted, "")
    if needed != current:
        raise FleetError(
            f"dockerd is started with --default-runtime={current}, but {needed} is to be the default, "
            "and the option can't be in daemon.json as well.",
            "Remove that flag; `systemctl cat docker` shows where it is set.",
        )
    return current
