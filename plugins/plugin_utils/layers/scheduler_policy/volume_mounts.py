"""Where a file that the scheduler opens lies on the host. A mount has the form of kubeadm's extraVolumes."""

import hashlib
import posixpath
import re

from ...model.errors import FleetError
from ...model.values import Data

OURS = "gpufleet-"


def of_file(inside: str, on_host: str) -> Data:
    """The type is File: with FileOrCreate, kubelet would put an empty file in the place of a missing one."""
    label = re.sub("[^a-z0-9]+", "-", posixpath.basename(inside).lower())[:40].strip("-")
    name = f"{OURS}{label}-{hashlib.sha256(inside.encode()).hexdigest()[:6]}"
    return {"name": name, "hostPath": on_host, "mountPath": inside, "readOnly": True, "pathType": "File"}


def host_path(mounts: list[Data], inside: str, name: str) -> str:
    """Follow a path through the innermost mount that holds it. Return nothing if none does."""
    path = posixpath.normpath(inside)
    folders = {posixpath.normpath(str(mount.get("mountPath"))).rstrip("/"): mount for mount in mounts}
    holding = [folder for folder in folders if f"{path}/".startswith(f"{folder}/")]
    if not holding:
        return ""
    folder = max(holding, key=len)
    if not folders[folder].get("hostPath"):
        raise FleetError(
            f"In {name}, {inside} lies in the volume {folders[folder].get('name')}, which is not a plain hostPath.",
            "Keep that file on the host, and mount it from there.",
        )
    return posixpath.normpath(f"{str(folders[folder]['hostPath']).rstrip('/')}/{path[len(folder) + 1 :]}")


def is_missing(mounts: list[Data], wanted: Data, name: str) -> bool:
    found = host_path(mounts, wanted["mountPath"], name)
    if found and found != posixpath.normpath(wanted["hostPath"]):
        raise FleetError(
            f"In {name}, the scheduler's {wanted['mountPath']} is the host's {found}, not {wanted['hostPath']}.",
            "Change that mount, or keep the file somewhere else.",
        )
    return not found


def is_stale(mount: Data, needed: list[Data]) -> bool:
    """A mount of ours that nothing needs would stop the pod once its file is deleted."""
    return str(mount.get("name")).startswith(OURS) and all(mount["name"] != other["name"] for other in needed)
