"""Small operations on plain data."""

import contextlib
import gc
import hashlib
import ipaddress
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils import records
from .errors import FleetError

# What is not ours to describe: a Kubernetes object or a part of one, Helm's values, or a user's file.
Data = dict[str, Any]

MAX_DEPTH = 100
_SCALARS = {str, int, bool, float, type(None)}


def plain(value: Any, depth: int = 0) -> Any:
    """Copy a value out of Ansible's own string, list and dict types."""
    # pylint: disable=unidiomatic-typecheck  # isinstance would pass those types
    if depth > MAX_DEPTH:
        raise FleetError(f"is nested more than {MAX_DEPTH} deep.")
    if type(value) in _SCALARS:
        return value
    if isinstance(value, (dict, Mapping)):
        return {
            key if type(key) is str else plain(key): item if type(item) in _SCALARS else plain(item, depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, str):
        return "".join(str.__iter__(value))
    for kind in (int, float):
        if isinstance(value, kind):
            return kind(value)
    return value


@contextlib.contextmanager
def uncollected() -> Iterator[None]:
    """Pause the collector of cycles. A fleet's facts and pods have none, and it would walk them again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def dig(data: Data | None, *path: str, default: Any = None) -> Any:
    found: Any = data
    for key in path:
        try:
            found = found.get(key)
        except AttributeError:  # it is no mapping
            return default
        if found is None:
            return default
    return found


def merged(base: Data, over: Data) -> Data:
    """Merge by key at every depth. Lists are replaced."""
    result = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both else value
    return result


def contains(live: Any, wanted: Any) -> bool:
    """Say whether `live` has all of `wanted`, allowing for the keys that an API server adds or leaves out."""
    if live == wanted:  # which is quick, however deep they are
        return True
    if isinstance(wanted, dict):
        return isinstance(live, dict) and all(contains(live.get(key), value) for key, value in wanted.items())
    if live is None:
        return not wanted
    both_lists = isinstance(wanted, list) and isinstance(live, list)
    return both_lists and len(live) == len(wanted) and all(map(contains, live, wanted))


def read_record(text: str, shape: Data, where: str, remedy: str) -> Data:
    """Read one of our records on the controller. `remedy` is for one that is damaged."""
    try:
        return records.read(text, shape)
    except records.LaterFormatError as error:
        raise FleetError(f"{where} {error}.", "Upgrade the collection.") from None
    except records.RecordError as error:
        raise FleetError(f"{where} {error}.", remedy) from None


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def numbers(version: str) -> tuple[int, ...]:
    """Turn `580.65.06` or `v1.34.3+vendor` into something that compares."""
    match = re.search(r"\d+(\.\d+)*", version)
    return tuple(map(int, match.group().split("."))) if match else ()


def public_url(url: str) -> str:
    """Leave out the password and the query, either of which may be a secret."""
    return re.sub(r"(^|//)[^/]*@", r"\1", url).partition("?")[0]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
