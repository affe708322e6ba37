"""Records the scheduler's flag and mounts in ClusterConfiguration, from which kubeadm writes manifests anew."""

from ...formats.yaml_text import Document, Path
from ...model.errors import FleetError
from ...model.values import Data
from . import volume_mounts

_NAME = "kubeadm-config's ClusterConfiguration"
_ARGUMENTS: Path = ("scheduler", "extraArgs")
_VOLUMES: Path = ("scheduler", "extraVolumes")
_WITH_MAPS = ("v1beta1", "v1beta2", "v1beta3")


def merge(text: str, flag: str, mounts: list[Data]) -> str:
    document = Document({"text": text}, _NAME)
    if document.data.get("kind") != "ClusterConfiguration":
        raise FleetError(f"{_NAME} is empty or of another kind.", "Restore it with `kubeadm init phase upload-config`.")
    name, __, value = flag.removeprefix("--").partition("=")
    # A Policy flag that the manifest has lost would come back, and override the config or stop the scheduler.
    replaced = "policy-config-file" if name == "config" else None
    if document.get(("apiVersion",), str).endswith(_WITH_MAPS):
        document.set((*_ARGUMENTS, name), value, flag)
        if replaced and replaced in document.get(_ARGUMENTS, dict):
            document.delete((*_ARGUMENTS, replaced), flag)
    else:
        if all(item.get("name") != name for __, item in document.entries(_ARGUMENTS)):
            document.append(_ARGUMENTS, {"name": name, "value": value}, flag)
        for path, item in reversed(document.entries(_ARGUMENTS)):
            if item.get("name") == name:
                document.set((*path, "value"), value, flag)
            elif replaced and item.get("name") == replaced:
                document.delete(path, flag)
    for path, item in reversed(document.entries(_VOLUMES)):
        if volume_mounts.is_stale(item, mounts):
            document.delete(path, "mounts")
    for mount in mounts:
        if volume_mounts.is_missing([item for __, item in document.entries(_VOLUMES)], mount, _NAME):
            document.append(_VOLUMES, mount, "mounts")
    return document.result().text
