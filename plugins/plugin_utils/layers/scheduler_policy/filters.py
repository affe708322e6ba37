"""The filters for the schedulers' files."""

import posixpath
from typing import Any

from ...classes import volcano_config as volcano
from ...formats.filters import as_file, filtered
from ...formats.merging import Merge, text_of
from ...formats.yaml_text import Document
from ...model.errors import FleetError
from ...model.values import Data, plain
from . import config_file, extender_list, volume_mounts
from . import patch as scheduler
from .static_pod import Pod


def scheduler_config(
    text: Any,
    kubernetes_version: Any = None,
    extenders: Any = None,
    remove: Any = None,
    *,
    kubeconfig: Any = config_file.KUBECONFIG,
) -> str:
    def merge() -> Merge:
        minor = config_file.minor_of(_version("kubernetes_version", kubernetes_version))
        names, path = _list("remove", remove), _path("kubeconfig", kubeconfig)
        wanted = extender_list.checked(_list("extenders", extenders), names)
        base = config_file.fresh(minor, minor < config_file.POLICY_NEEDED_BEFORE, {"kubeconfig": path})
        document = Document(as_file(text), "the scheduler's config")
        return config_file.merge(document, "" if names and not wanted else base, minor, wanted, names, path)

    return filtered("scheduler_config", merge)


def scheduler_manifest(
    text: Any, kubernetes_version: Any = None, config_path: Any = None, *, extenders: Any = None, config: Any = None
) -> str:
    def merge() -> Merge:
        minor = config_file.minor_of(_version("kubernetes_version", kubernetes_version))
        wanted = extender_list.checked(_list("extenders", extenders), [])
        pod = Pod(as_file(text), "kube-scheduler.yaml")
        if pod.version and config_file.minor_of(pod.version) != minor:
            pod.document.notes.append(f"The manifest's image is of version {pod.version}, not 1.{minor}.")
        document = Document(as_file("" if config is None else config), "config")
        name, given = scheduler.source(pod, minor, config_file.is_policy(document))
        path = None if config_path is None else _path("config_path", config_path)
        mount = _config_mount(pod, name, given, path)
        pod.set_flag(name, mount["mountPath"])
        pod.mount(mount)
        for file in (file for extender in wanted for file in extender_list.tls_files(extender)):
            pod.mount(volume_mounts.of_file(file, file))
        if config is not None:
            pod.stamp(document.text, always=False)
        return pod.document.result()

    return filtered("scheduler_manifest", merge)


def volcano_config(text: Any, volcano_version: Any = None, mode: Any = "share") -> str:
    def merge() -> Merge:
        name = "volcano-scheduler.conf"
        return volcano.merge(
            text_of(as_file(text), name), name, _version("volcano_version", volcano_version), plain(mode)
        )

    return filtered("volcano_config", merge)


def _config_mount(pod: Pod, flag: str, given: str, path: str | None) -> Data:
    inside = given or path or scheduler.DEFAULT_PATHS[flag]
    on_host = pod.host_path(inside) or inside
    if given and path and path not in (posixpath.normpath(given), on_host):
        raise FleetError(
            f"The manifest has --{flag}={given} already, and that file's settings would be lost.",
            f"Merge into the host's {on_host}, and give that as config_path.",
        )
    return volume_mounts.of_file(inside, on_host)


def _version(name: str, value: Any) -> str:
    if not isinstance(value, str):
        # As a number, 1.30 is 1.3.
        raise FleetError(f"{name} is missing, or is not a string.", "Give the version in quotes.")
    return str(plain(value))


def _path(name: str, value: Any) -> str:
    if not isinstance(value, str) or not value.startswith("/") or not value.isprintable() or value.endswith("/"):
        raise FleetError(f"{name} is not the absolute path of a file.", "Correct it, or leave it out.")
    return posixpath.normpath(str(plain(value)))


def _list(name: str, value: Any) -> Any:
    try:
        return [] if value is None else plain(value)
    except FleetError as error:
        raise FleetError(f"{name} {error}") from None
