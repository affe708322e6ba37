"""The filters for the runtimes' configs."""

from collections.abc import Callable
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ...formats.filters import as_file, filtered
from ...formats.merging import Merge
from ...model import controller
from ...model.errors import FleetError
from ...model.values import numbers, plain
from . import containerd, docker
from .wanted import OtherDefaultError, Wanted

BINARY = "/usr/bin/nvidia-container-runtime"


def docker_config(text: Any, default: Any = True, *, replace_default: Any = False, binary: Any = BINARY) -> str:
    def merge() -> Merge:
        return docker.merge(as_file(text), "daemon.json", _wanted(default, replace_default, binary), [])

    return _filtered("docker_config", merge)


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

    return _filtered("containerd_config", merge)


def _filtered(name: str, merge: Callable[[], Merge]) -> str:
    def naming_its_own_argument() -> Merge:
        try:
            return merge()
        except OtherDefaultError as error:
            raise OtherDefaultError(error.name, error.default, "replace_default") from None

    return filtered(name, naming_its_own_argument)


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
