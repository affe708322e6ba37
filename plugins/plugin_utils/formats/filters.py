"""What the filters share: Jinja's value in, and text or Ansible's error out."""

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError
from ansible.utils.display import Display
from jinja2 import Undefined

from ..model.errors import FleetError
from ..model.facts import UserFile
from ..model.values import plain
from .merging import MAX_BYTES, Merge

try:
    # Before 2.19, Ansible turns a result that looks like a dict into one, unless it has this type.
    from ansible.utils.native_jinja import NativeJinjaText as _Text
except ImportError:
    _Text = str


def filtered(name: str, merge: Callable[[], Merge]) -> str:
    try:
        result = merge()
    except FleetError as error:
        problem = str(error)
    else:
        for note in result.notes:
            Display().warning(f"{name}: {note}")
        return _Text(result.text)
    # Outside the handler, or Ansible would print the first error after this one.
    raise AnsibleFilterError(f"{name}: {problem}")


def as_file(text: Any) -> UserFile:
    if isinstance(text, str):
        return {"text": plain(text[: MAX_BYTES + 1])}
    if isinstance(text, Undefined):
        raise FleetError("The input is undefined.", "Pass the file's text, or '' for a missing file.")
    if isinstance(text, dict | list):
        raise FleetError(
            f"The input is a {'mapping' if isinstance(text, dict) else 'list'}, not text; Ansible may have parsed it.",
            "Decode the file in the same expression, as in `slurped.content | b64decode`, or apply to_json to data.",
        )
    found = "none" if text is None else f"of type {type(plain(text)).__name__}"
    raise FleetError(f"The input is {found}, not text.", "Pass the file's text, or '' for a missing file.")
