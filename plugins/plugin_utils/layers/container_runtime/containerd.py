"""Merges what a node needs into containerd's config, in the dialect of the file on disk."""

import contextlib
import functools
import posixpath
from dataclasses import replace

from ...formats import toml
from ...formats.merging import Merge, text_of
from ...model.errors import FleetError
from ...model.facts import UserFile, UserFiles
from ...model.values import Data, dig, merged
from . import containerd_files
from .containerd_files import CRI_NAMES, CRI_TABLE, IMAGES_V3, Version
from .containerd_runtimes import Runtimes
from .wanted import Wanted

_DEBIAN_CNI = "/usr/lib/cni"
_UPSTREAM_CNI = "/opt/cni/bin"
_CDI_FOLDERS = ("/var/run/cdi", "/run/cdi")  # one folder under two names
_MIRRORS_CLASH = ((2, 2, 0), (2, 2, 1))
_TOOLKIT_DROP_IN = "99-nvidia.toml"
# The keys of the CRI table that config version 3 moved to the images plugin.
_IMAGE_KEYS = (
    "registry",
    "image_decryption",
    "max_concurrent_downloads",
    "image_pull_progress_timeout",
    "image_pull_with_sync_fs",
    "stats_collect_period",
)


def merge(files: UserFiles, root: str, wanted: Wanted, daemon_major: int, daemon_version: Version = ()) -> Merge:
    """`files` maps each path to its `text`, or to the `error` that kept it from being read."""
    daemon = daemon_version or (daemon_major,)
    documents = containerd_files.read(files, root)
    version = containerd_files.dialect(documents, root, wanted, daemon)
    result = _merge(files, documents, root, wanted, daemon, version)
    if result.path == root:
        return result

    edits = _enable_cri(documents[root], wanted)
    text = toml.edited(files[root]["text"], root, edits, documents[root])
    companion = Merge(root, text, [toml.describe(edit) for edit in edits], {})
    if result.changes and posixpath.basename(result.path) == _TOOLKIT_DROP_IN:
        # Each run of nvidia-ctk makes its drop-in anew from the root file, and would undo a change made only there.
        if wanted.nvidia_binary and wanted.systemd_cgroup is None:
            wanted = replace(wanted, systemd_cgroup=result.runtimes["systemd_cgroup"]["nvidia"])
        with contextlib.suppress(FleetError):
            companion = _merge(files, {root: documents[root]}, root, wanted, daemon, version)
    return replace(result, companion=companion if companion.changes else None)


def merge_alone(file: UserFile, name: str, wanted: Wanted, daemon_version: Version = ()) -> Merge:
    """Merge into one file, blind to its imports. An unknown daemon is taken to be the oldest that reads the file."""
    document = containerd_files.parse(text_of(file, name), name)
    stated = document.get("version")
    needs_2 = stated in (3, 4) or (stated == 2 and dig(document, "plugins", CRI_TABLE[3], "containerd"))
    daemon = daemon_version or ((2,) if needs_2 else (1,))
    version = containerd_files.dialect({name: document}, name, wanted, daemon)
    result = _merge({name: file}, {name: document}, name, wanted, daemon, version)
    if document.get("imports"):
        note = f"{name} has imports, which were not read. CRI settings in them override those in this file."
        result = replace(result, notes=[*result.notes, note])
    return result


def _merge(
    files: UserFiles, documents: dict[str, Data], root: str, wanted: Wanted, daemon: Version, version: int
) -> Merge:
    cri = ("plugins", CRI_TABLE[version])
    notes = containerd_files.unread_tables(documents, version)

    # The last file with a CRI table wins. containerd 1.x takes that table whole; 2.x merges by key.
    *masked, target = [path for path in documents if dig(documents[path], *cri) is not None] or [root]
    if target != root:
        containerd_files.check_import_is_read(documents, target, daemon)
    if daemon < (2,):
        notes += [f"containerd 1.x ignores the CRI settings in {path}, as {target} has some too." for path in masked]

    def effective(document: Data) -> Data:
        return document if daemon < (2,) else functools.reduce(merged, {**documents, target: document}.values())

    view = effective(documents[target])
    values = _values(view, Runtimes(dig(view, *cri, default={}), target, daemon[0]), version, wanted)
    edits = toml.missing(view, values)
    if edits and target == root and version > 1 and "version" not in documents[root]:
        edits.insert(0, (("version",), version))
        if "cri" in (disabled := documents[root].get("disabled_plugins", [])) and not wanted.enable_cri:
            edits.append((("disabled_plugins",), [CRI_TABLE[2] if name == "cri" else name for name in disabled]))
    edits += _enable_cri(documents[target], wanted)
    for name, document in documents.items():
        if name not in (root, target) and _enable_cri(document, wanted):
            raise FleetError(
                f"{name} disables the CRI plugin, which kubelet needs.", "Take it out of disabled_plugins."
            )

    view = effective(toml.applied(documents[target], edits))
    containerd_files.check_types(view, f"{target} with gpu_containerd_cri_options")
    for path, __ in toml.missing(view, values):
        last = next((name for name in reversed(documents) if dig(documents[name], *path) is not None), target)
        raise FleetError(f"{last} sets {'.'.join(path[2:])}, and so overrides {target}.", "Remove that setting.")
    runtimes = Runtimes(dig(view, *cri, default={}), target, daemon[0])
    runtimes.check()
    _check_registry(view, documents, target, version, daemon)
    return Merge(
        target,
        toml.edited(files[target]["text"], target, edits, documents[target]),
        [toml.describe(edit) for edit in edits],
        runtimes.expected(),
        notes + runtimes.notes(wanted),
        runtimes.program(runtimes.declared.get("nvidia", {})),
    )


def _enable_cri(document: Data, wanted: Wanted) -> list[toml.Edit]:
    disabled = document.get("disabled_plugins", [])
    kept = [name for name in disabled if name not in CRI_NAMES]
    return [(("disabled_plugins",), kept)] if wanted.enable_cri and kept != disabled else []


def _values(view: Data, runtimes: Runtimes, version: int, wanted: Wanted) -> list[toml.Edit]:
    """List every value that we care about, whether or not the file has it."""
    cri, images = ("plugins", CRI_TABLE[version]), _images(version)
    ours = runtimes.values(wanted)
    if wanted.enable_cdi:
        ours |= _for_cdi(runtimes, wanted)
    if wanted.upstream_cni:
        # Debian's package looks in its own folder, but kubeadm and the pod networks install to upstream's.
        if dig(view, *cri, "cni", "bin_dir") == _DEBIAN_CNI:
            ours["cni"] = {"bin_dir": _UPSTREAM_CNI}
        elif dig(view, *cri, "cni", "bin_dirs") == [_DEBIAN_CNI]:
            ours["cni"] = {"bin_dirs": [_UPSTREAM_CNI, _DEBIAN_CNI]}
    values = {
        (*(images if path[0] in _IMAGE_KEYS else cri), *path): value
        for path, value in toml.leaves((), merged(ours, wanted.options))
    }
    sandbox = (*cri, "sandbox_image") if version < 3 else (*images, "pinned_images", "sandbox")
    if wanted.sandbox_image and _may_replace_sandbox(str(dig(view, *sandbox, default="")), wanted.sandbox_image):
        values.setdefault(sandbox, wanted.sandbox_image)
    return list(values.items())


def _for_cdi(runtimes: Runtimes, wanted: Wanted) -> Data:
    """containerd 2 has it on unless told otherwise, and is giving the key up."""
    if wanted.options.get("enable_cdi") is False:
        raise FleetError("gpu_containerd_cri_options turns CDI off, which the node's class needs.", "Leave that out.")
    folders = {**runtimes.table, **wanted.options}.get("cdi_spec_dirs", _CDI_FOLDERS)
    if not isinstance(folders, list | tuple) or not any(str(each).rstrip("/") in _CDI_FOLDERS for each in folders):
        raise FleetError(
            f"containerd's cdi_spec_dirs lacks {_CDI_FOLDERS[0]}, where the node's plugin describes each pod's cards.",
            "Add that folder to the list.",
        )
    is_on = runtimes.table.get("enable_cdi", runtimes.daemon_major >= 2)
    return {} if is_on and "enable_cdi" not in runtimes.table else {"enable_cdi": True}


def _images(version: int) -> tuple[str, str]:
    return "plugins", CRI_TABLE[version] if version < 3 else IMAGES_V3


def _may_replace_sandbox(current: str, wanted: str) -> bool:
    """A generated config names upstream's image, which is nobody's choice where the cluster uses a mirror."""
    upstream = ("registry.k8s.io/", "k8s.gcr.io/")
    return not current or (current.startswith(upstream) and not wanted.startswith(upstream))


def _check_registry(view: Data, documents: dict[str, Data], target: str, version: int, daemon: Version) -> None:
    """containerd starts with these, but without CRI."""
    path = (*_images(version), "registry")
    registry = dig(view, *path, default={})
    has_tls = daemon < (2,) and any(dig(entry, "tls") is not None for entry in registry.get("configs", {}).values())
    if daemon in _MIRRORS_CLASH and registry.get("mirrors") and (version < 3 or "config_path" not in registry):
        name = next((name for name in reversed(documents) if dig(documents[name], *path, "mirrors")), target)
        raise FleetError(
            f"{name} sets registry.mirrors, with which the CRI of containerd {'.'.join(map(str, daemon))} does not "
            "start, as that release has a config_path by default.",
            "Upgrade containerd to 2.2.2 or later, or move the mirrors to hosts.toml files in /etc/containerd/certs.d.",
        )
    if registry.get("config_path") and (registry.get("mirrors") or has_tls):
        key = "mirrors" if registry.get("mirrors") else "configs"
        name = next((name for name in reversed(documents) if dig(documents[name], *path, key)), target)
        raise FleetError(
            f"With {name}, registry.{key}{'.*.tls' * (key == 'configs')} is set together with registry.config_path, "
            "so CRI does not start.",
            "Move those settings to hosts.toml files under config_path, or remove config_path.",
        )
