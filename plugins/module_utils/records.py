"""The one reader of the JSON records that we keep, on hosts and in the cluster.

A shape is a type; a literal; a tuple of shapes to choose from; `[shape]` for a list; `{str: shape}` for a mapping with
any keys; or a mapping of named keys to shapes, where a key that ends in `?` may be missing and others are ignored.
"""

import json
from typing import Any, Dict

FORMAT = 1
MAX_CHARACTERS = 256 * 1024  # what Kubernetes allows all of an object's annotations


class RecordError(Exception):
    """Its text follows the record's name."""


class LaterFormatError(RecordError):
    pass


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, type):
        return isinstance(value, shape) and (shape is bool or not isinstance(value, bool))
    if isinstance(shape, tuple):
        return any(_fits(value, each) for each in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if isinstance(shape, dict) and str in shape:
        return isinstance(value, dict) and all(_fits(item, shape[str]) for item in value.values())
    if isinstance(shape, dict):
        return isinstance(value, dict) and not _wrong_key(value, shape)
    return bool(value == shape)


def _wrong_key(record: Dict[str, Any], shape: Dict[str, Any]) -> str:
    for key, inner in shape.items():
        name = key.rstrip("?")
        if not (_fits(record[name], inner) if name in record else name != key):
            return name
    return ""


def read(text: str, shape: Dict[str, Any]) -> Dict[str, Any]:
    if len(text) > MAX_CHARACTERS:
        raise RecordError("is damaged: it is larger than 256 KiB")
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        raise RecordError("is damaged: it is not valid JSON") from None
    if not _fits(record, {"format": int}) or record["format"] < FORMAT:
        raise RecordError("is damaged: it does not say which format it has")
    if record["format"] > FORMAT:
        raise LaterFormatError("is from a later release")
    key = _wrong_key(record, shape)
    if key:
        raise RecordError("is damaged: its key {} is missing or has the wrong kind of value".format(key))
    return dict(record)


def as_text(**fields: Any) -> str:
    """Return the file for a record that a plan writes."""
    return json.dumps({"format": FORMAT, **fields}) + "\n"
