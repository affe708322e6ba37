"""Checks the extenders that are asked for, and merges them into a scheduler's list."""

import re
from typing import Any
from urllib.parse import urlsplit

from ...formats.yaml_text import Document, Path
from ...model.errors import FleetError
from ...model.values import Data, public_url

_FIELDS: dict[str, Any] = {
    **dict.fromkeys(("urlPrefix", "filterVerb", "preemptVerb", "prioritizeVerb", "bindVerb"), str),
    **dict.fromkeys(("enableHTTPS", "nodeCacheCapable", "ignorable"), bool),
    "weight": int,
    "httpTimeout": (str, int),
    "tlsConfig": dict,
    "managedResources": list,
}
_FILES = ("caFile", "certFile", "keyFile")
_TLS = {**dict.fromkeys((*_FILES, "caData", "serverName"), str), "insecure": bool}
_RESOURCE = {"name": str, "ignoredByScheduler": bool}
_UNITS = {"h": 3600 * 10**9, "ms": 10**6, "m": 60 * 10**9, "s": 10**9, "us": 1000, "\u00b5s": 1000, "ns": 1}
_DURATION = rf"(\d{{1,19}}(?:\.\d+)?)({'|'.join(_UNITS)})"
_CORRECT = "Correct the extender; nothing was changed."


def checked(extenders: Any, remove: Any) -> list[Data]:
    """Return the extenders in the spelling of KubeSchedulerConfiguration, or refuse what a scheduler would."""
    if not isinstance(extenders, list):
        raise FleetError("extenders is not a list.", "Give a list of mappings, each with a urlPrefix.")
    if not isinstance(remove, list) or not all(isinstance(name, str) for name in remove):
        raise FleetError("remove is not a list of resource names.", "Give one such as ['aliyun.com/gpu-mem'].")
    wanted = [_checked(extender) for extender in extenders]
    names = [name for extender in wanted for name in _resources(extender)]
    for name in names:
        if names.count(name) > 1 or name in remove:
            raise FleetError(f"{name} is named twice among the extenders to add and to remove.", "Name it once.")
    return wanted


def _checked(given: Any) -> Data:
    extender = _typed(given, _FIELDS, "An extender")
    if not _is_url(extender.get("urlPrefix", "")):
        raise FleetError("An extender has no urlPrefix that is an http:// or https:// address.", _CORRECT)
    who = f"The extender at {public_url(extender['urlPrefix'])}"
    if not extender.get("managedResources"):
        raise FleetError(
            f"{who} has no managedResources, so no pod at all would be scheduled while it is down.",
            "List the resources that it serves, as in `managedResources: [{name: example.com/gpu}]`.",
        )
    resources = [_typed(item, _RESOURCE, f"{who} has a managed resource that") for item in extender["managedResources"]]
    extender["managedResources"] = resources
    if not all(re.fullmatch(r"[a-z0-9.-]+/[\w.-]+", resource.get("name", "")) for resource in resources):
        raise FleetError(f"{who} manages a resource whose name is not of the form example.com/gpu.", _CORRECT)
    if extender.get("prioritizeVerb") and extender.get("weight", 0) <= 0:
        raise FleetError(f"{who} has a prioritizeVerb, which needs a weight above 0.", _CORRECT)
    if _nanoseconds(extender.get("httpTimeout", 0)) is None:
        raise FleetError(f"{who} has an httpTimeout that is not a duration such as 30s.", _CORRECT)
    if "tlsConfig" in extender:
        extender["tlsConfig"] = _typed(extender["tlsConfig"], _TLS, f"{who} has a tlsConfig that")
        if not all(path.startswith("/") for path in tls_files(extender)):
            raise FleetError(f"{who} names a TLS file by a relative path.", "Give its absolute path on the host.")
    return extender


def _is_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0 and not re.search(r"\s", text)
    except ValueError:
        return False


def _typed(given: Any, fields: dict[str, Any], who: str) -> Data:
    if not isinstance(given, dict):
        raise FleetError(f"{who} is not a mapping.", _CORRECT)
    result = {}
    for key, value in given.items():
        name = _key(fields, str(key))
        if name not in fields:
            raise FleetError(f"{who} has the field {key}, which is not supported.", f"Use: {', '.join(fields)}.")
        if value is None:
            continue
        if not isinstance(value, fields[name]) or isinstance(value, bool) != (fields[name] is bool):
            raise FleetError(f"{who} has a value of the wrong type ({type(value).__name__}) in {name}.", _CORRECT)
        result[name] = value
    return result


def _key(entry: Data, name: str) -> str:
    """Return a field's name as `entry` spells it. In a Policy, the scheduler takes any case."""
    return next((key for key in entry if str(key).lower() == name.lower()), name)


def _field(entry: Any, name: str) -> Any:
    return entry.get(_key(entry, name)) if isinstance(entry, dict) else None


def _resources(entry: Data) -> list[str]:
    items = _field(entry, "managedResources")
    return [str(_field(item, "name")) for item in items] if isinstance(items, list) else []


def _title(entry: Data) -> str:
    return f"the extender at {public_url(str(_field(entry, 'urlPrefix')))}"


def _nanoseconds(duration: Any) -> int | None:
    if isinstance(duration, int):
        return duration if duration >= 0 else None
    if not re.fullmatch(f"(?:{_DURATION})+|0", str(duration)):
        return None
    return sum(round(float(number) * _UNITS[unit]) for number, unit in re.findall(_DURATION, duration))


def tls_files(entry: Data) -> list[str]:
    paths = [_field(_field(entry, "tlsConfig"), name) for name in _FILES]
    return [path for path in paths if path and isinstance(path, str)]


def merge(document: Document, wanted: list[Data], remove: list[str], legacy: bool) -> None:
    """With `legacy`, write the fields as a Policy spells them."""
    for path, entry in reversed(document.entries(("extenders",))):
        if names := [name for name in _resources(entry) if name in remove]:
            only = len(document.data["extenders"]) == 1
            document.delete(path[:1] if only else path, f"remove the extender of {', '.join(names)}")
    for extender in wanted:
        title, spelt = f"the extender of {', '.join(_resources(extender))}", _spelt(extender, legacy)
        if found := _find(document, extender):
            _update(document, found, spelt, legacy, f"update {title}")
        else:
            document.append(("extenders",), spelt, f"add {title}")
    if wanted:
        _check_together(document, wanted)


def _spelt(extender: Data, legacy: bool) -> Data:
    spelt = {"enableHttps" if legacy and key == "enableHTTPS" else key: value for key, value in extender.items()}
    timeout = spelt.get("httpTimeout")
    if legacy and timeout is not None:
        spelt["httpTimeout"] = _nanoseconds(timeout)
    elif isinstance(timeout, int):
        spelt["httpTimeout"] = f"{timeout}ns" if timeout % 10**9 else f"{timeout // 10**9}s"
    return spelt


def _find(document: Document, extender: Data) -> Path:
    """An entry is ours by its resources. One that has none, as gpu-admission's sample, is ours by its address."""
    entries, names = document.entries(("extenders",)), _resources(extender)
    found = [path for path, entry in entries if set(names) & set(_resources(entry))]
    if len(found) > 1:
        raise FleetError(
            f"In {document.name}, {len(found)} extenders manage {' or '.join(names)}.", "Leave one of them there."
        )
    unscoped = [(path, str(_field(entry, "urlPrefix"))) for path, entry in entries if not _resources(entry)]
    found += [path for path, url in unscoped if url.rstrip("/") == extender["urlPrefix"].rstrip("/")]
    return found[0] if found else ()


def _update(document: Document, path: Path, wanted: Data, legacy: bool, change: str) -> None:
    """Set the given fields. The others stay, except for the TLS settings of a former address."""
    entry = document.get(path, dict)
    if _field(entry, "urlPrefix") != wanted["urlPrefix"]:
        for name in ("tlsConfig", "enableHTTPS"):
            if _field(entry, name) and _key(wanted, name) not in wanted:
                document.delete((*path, _key(entry, name)), change)
    for name, value in wanted.items():
        key, current = _key(entry, name), _field(entry, name)
        if name == "managedResources":
            for resource in value:
                listed = [at for at, item in document.entries((*path, key)) if _field(item, "name") == resource["name"]]
                if listed:
                    _update_resource(document, listed[0], resource, change)
                else:
                    document.append((*path, key), resource, change)
        elif key != name and not legacy:
            document.set((*path, name), value, change)
            document.delete((*path, key), change)
        elif not _means(name, current, value):
            document.set((*path, key), value, change)


def _update_resource(document: Document, path: Path, resource: Data, change: str) -> None:
    item = document.get(path, dict)
    for name, value in resource.items():
        if not _means(name, _field(item, name), value):
            document.set((*path, _key(item, name)), value, change)


def _means(name: str, current: Any, wanted: Any) -> bool:
    if current is None:
        return not wanted
    if name == "httpTimeout":
        return type(current) is type(wanted) and _nanoseconds(current) == _nanoseconds(wanted)
    return bool(current == wanted)


def _check_together(document: Document, wanted: list[Data]) -> None:
    entries = [entry for __, entry in document.entries(("extenders",))]
    binders = [_title(entry) for entry in entries if _field(entry, "bindVerb")]
    if len(binders) > 1:
        raise FleetError(
            f"In {document.name}, {' and '.join(binders)} would each have a bindVerb, but only one extender may bind.",
            "Remove one of them, or give it a scheduler of its own.",
        )
    ours = [extender["managedResources"][0]["name"] for extender in wanted]
    for entry in entries:
        if not _resources(entry) and not _field(entry, "ignorable"):
            document.notes.append(
                f"In {document.name}, {_title(entry)} has no managedResources, so all pods wait while it is down."
            )
        if len(shared := [name for name in ours if name in _resources(entry)]) > 1:
            raise FleetError(
                f"In {document.name}, one extender manages {' and '.join(shared)}, which are to have one each.",
                "Split or remove that entry.",
            )
