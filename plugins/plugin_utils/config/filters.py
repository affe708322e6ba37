"""What the filters for the runtimes' configs share: Jinja's values in, and text or Ansible's error out."""

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.utils.display import Display
from jinja2 import Undefined

from .. import controller
from ..errors import FleetError
from ..values import Data, numbers, plain
from . import containerd, docker
from .merging import MAX_BYTES, Merge, OtherDefaultError, Wanted

try:
    # Before 2.19, Ansible turns a result that looks like a dict into one, unless it has this type.
    from ansible.utils.native_jinja import NativeJinjaText as _Text
except ImportError:
    _Text = str

BINARY = "/usr/bin/nvidia-container-runtime"


def docker_config(text: Any, default: Any = True, *, replace_default: Any = False, binary: Any = BINARY) -> str:
    def merge() -> Merge:
        return docker.merge(as_file(text), "daemon.json", _wanted(default, replace_default, binary), [])

    return filtered("docker_config", merge)


def containerd_config(
    text: Any,
    default: Any = True,
    systemd_cgroup: Any = True,
    *,
    replace_default: Any = False,
    binary: Any = BINARY,
    containerd_version: Any = None,
) -> str:
    def merge() -> Merge:
        controller.require(cluster=False)
        systemd = None if systemd_cgroup is None else _switch("systemd_cgroup", systemd_cgroup)
        wanted = _wanted(default, replace_default, binary, systemd_cgroup=systemd, enable_cri=True)
        return containerd.merge_alone(as_file(text), "config.toml", wanted, _version(containerd_version))

    return filtered("containerd_config", merge)


def filtered(name: str, merge: Callable[[], Merge]) -> str:
    try:
        result = merge()
    except OtherDefaultError as error:
        problem = str(OtherDefaultError(error.name, error.default, "replace_default"))
    except FleetError as error:
        problem = str(error)
    else:
        for note in result.notes:
            Display().warning(f"{name}: {note}")
        return _Text(result.text)
    # Outside the handler, or Ansible would print the first error after this one.
    raise AnsibleFilterError(f"{name}: {problem}")


def as_file(text: Any) -> Data:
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


def _wanted(default: Any, replace_default: Any, binary: Any, **more: Any) -> Wanted:
    if not isinstance(binary, str) or not binary.strip() or not binary.isprintable():
        raise FleetError("binary is not the path of a program.", f"Leave it out for {BINARY}.")
    return Wanted(
        nvidia_binary=plain(binary).strip(),
        nvidia_default=_switch("default", default),
        replace_default=_switch("replace_default", replace_default),
        **more,
    )


def _switch(name: str, value: Any) -> bool:
    try:
        return bool(boolean(plain(value)))
    except TypeError:
        raise FleetError(f"{name} is {value!r}, which is not true or false.", "Correct it, or leave it out.") from None


def _version(value: Any) -> tuple[int, ...]:
    if value is None or value == "":
        return ()
    version = numbers(str(value)) if isinstance(value, str | int | float) else ()
    if not version:
        raise FleetError(f"containerd_version is {value!r}, which is not a version.", "Give one such as '1.7.24'.")
    return version
