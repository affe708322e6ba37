"""Works out both of a control plane's files for a set of extenders: the scheduler's config, and its manifest."""

import posixpath
import re
from dataclasses import dataclass

from ...formats.merging import Merge
from ...formats.yaml_text import Document
from ...model.errors import FleetError
from ...model.facts import UserFile, UserFiles
from ...model.values import Data, dig
from . import cluster_configuration, config_file, extender_list, volume_mounts
from .config_file import KUBECONFIG, POLICY_GONE, POLICY_NEEDED_BEFORE
from .static_pod import Pod, default_health_url

MANIFEST = "/etc/kubernetes/manifests/kube-scheduler.yaml"
POLICY_FLAG = "policy-config-file"
DEFAULT_PATHS = {
    "config": "/etc/kubernetes/scheduler-config.yaml",
    POLICY_FLAG: "/etc/kubernetes/scheduler-policy.json",
}

_MISSING: UserFile = {"text": ""}
_LOST_TO_CONFIG = ("algorithm-provider", "hard-pod-affinity-symmetric-weight", "pod-max-in-unschedulable-pods-duration")


@dataclass(frozen=True)
class Patch:
    config: Merge
    manifest: Merge
    flag: str  # that the running scheduler must have; empty if it has no config and needs none
    health_url: str
    mounts: list[Data]  # as kubeadm's extraVolumes
    version: str


def patch(
    files: UserFiles,
    cluster_version: str,
    extenders: list[Data],
    remove: list[str],
    seed: str = "",
    restart: str = "",
) -> Patch:
    """`seed` is another control plane's config, to start from if this one has none. Any `restart` forces one."""
    wanted = extender_list.checked(extenders, remove)
    if not files.get(MANIFEST, _MISSING).get("text", True):
        return _without_manifest(cluster_version, wanted)
    pod = Pod(files[MANIFEST], MANIFEST)
    _refuse_twins(files, pod)
    version = pod.version or cluster_version.removeprefix("v")
    minor = config_file.minor_of(version)
    if cluster_version and config_file.minor_of(cluster_version) != minor:
        pod.document.notes.append(f"{MANIFEST} runs kube-scheduler {version}, but the cluster is {cluster_version}.")

    other = Document({"text": seed}, "another control plane's scheduler config")
    name, given = source(pod, minor, config_file.is_policy(other))
    read = _files_read(pod, files, given or DEFAULT_PATHS[name])
    path = _on_host(pod, read[-1])
    if given or wanted:
        policy = name == POLICY_FLAG or len(read) > 1
        document = Document(files.get(path, _MISSING), path)
        _check_kind(document, policy, name)
        if given and not document.data and not pod.host_path(read[-1]):
            raise FleetError(
                f"{MANIFEST} makes the scheduler read {path}, but no mount holds that file and the host has none.",
                "If it is in the image, copy it to that path on the host. Otherwise remove the flag.",
            )
        if other.data and config_file.is_policy(other) == policy:
            base = other.text
        else:
            base = config_file.fresh(minor, policy or minor < POLICY_NEEDED_BEFORE, pod.flags) if wanted else ""
            _check_kind(Document({"text": "" if document.data else base}, path), policy, name)
        config = config_file.merge(document, base, minor, wanted, remove, pod.flags.get("kubeconfig", ""))
        mounts = _mounts(pod, read, Document({"text": config.text}, path), wanted, newly_read=not given)
        if not given and not policy:
            pod.document.notes += [
                f"--{flag} has no effect beside --config." for flag in _LOST_TO_CONFIG if flag in pod.flags
            ]
        pod.set_flag(name, read[0])
        pod.unmount_all_but(mounts)
        for mount in mounts:
            pod.mount(mount)
    else:
        config, mounts = Merge(path, files.get(path, _MISSING).get("text", ""), [], {}), []
    if config.changes or restart:
        pod.stamp(config.text + restart, always=True)
    flag = f"--{name}={read[0]}" if given or wanted else ""
    return Patch(config, pod.document.result(), flag, pod.health_url(minor), mounts, version)


def record(stored: str, patch: Patch) -> str:
    """Return the ClusterConfiguration with which kubeadm keeps the patch through an upgrade."""
    return cluster_configuration.merge(stored, patch.flag, patch.mounts) if patch.flag else stored


def source(pod: Pod, minor: int, prefer_policy: bool = False) -> tuple[str, str]:
    """Return the flag through which this scheduler gets its extenders, and its path if the manifest has one."""
    flags = pod.flags
    old = [name for name in flags if name.startswith("policy-config") or name == "use-legacy-policy-config"]
    if old and minor >= POLICY_GONE:
        raise FleetError(
            f"{pod.name} has --{old[0]}, with which kube-scheduler 1.{minor} does not start.",
            "Remove the Policy flags, and move any settings of your own to a KubeSchedulerConfiguration.",
        )
    if flags.get("config") and minor < POLICY_NEEDED_BEFORE:  # which ignores the Policy flags beside it
        name = "config"
    elif flags.get("policy-configmap") and flags.get("use-legacy-policy-config") != "true":
        raise FleetError(
            f"{pod.name} takes its Policy from a ConfigMap, so a file would have no effect.",
            f"Save that Policy to a file, and name it in --{POLICY_FLAG} in place of --policy-configmap.",
        )
    elif flags.get(POLICY_FLAG) or minor < POLICY_NEEDED_BEFORE:
        name = POLICY_FLAG
    else:
        name = POLICY_FLAG if prefer_policy and minor < POLICY_GONE and not flags.get("config") else "config"
    path = flags.get(name, "")
    if path and (not path.startswith("/") or "$(" in path):
        raise FleetError(f"In {pod.name}, --{name} is not a plain absolute path.", "Write the path out in full.")
    return name, path


def _on_host(pod: Pod, inside: str) -> str:
    return pod.host_path(inside) or posixpath.normpath(inside)


def _files_read(pod: Pod, files: UserFiles, first: str) -> list[str]:
    """Return the flag's file and, if it is a v1alpha1 config, the Policy that it names."""
    if first != pod.flags.get("config"):
        return [first]
    path = _on_host(pod, first)
    policy = Document(files.get(path, _MISSING), path).get(("algorithmSource", "policy", "file", "path"), str)
    return [first, policy] if policy else [first]


def _check_kind(document: Document, policy: bool, flag: str) -> None:
    if document.data and config_file.is_policy(document) != policy:
        kind = "Policy" if policy else "KubeSchedulerConfiguration"
        raise FleetError(
            f"{document.name} holds no {kind}, which is what the scheduler expects there through --{flag}.",
            "Correct the file or the flag; nothing was changed.",
        )


def _mounts(pod: Pod, read: list[str], config: Document, wanted: list[Data], newly_read: bool) -> list[Data]:
    """List every file that the config names, since kubeadm would drop the mounts of the user's own extenders too."""
    named = [path for __, entry in config.entries(("extenders",)) for path in extender_list.tls_files(entry)]
    named.append(config.get(("clientConnection", "kubeconfig"), str))
    # A file that a working scheduler reads without a mount is in its image.
    others = [path for path in named if path.startswith("/") and (newly_read or pod.host_path(path))]
    paths = {inside: _on_host(pod, inside) for inside in (*read, *others) if inside != KUBECONFIG}
    paths |= {path: path for extender in wanted for path in extender_list.tls_files(extender) if path != KUBECONFIG}
    return [volume_mounts.of_file(inside, on_host) for inside, on_host in paths.items()]


def _refuse_twins(files: UserFiles, pod: Pod) -> None:
    folder, ours = posixpath.dirname(MANIFEST), _identity(pod.document.data)
    for path, file in files.items():
        if path == MANIFEST or posixpath.dirname(path) != folder or posixpath.basename(path).startswith("."):
            continue
        try:
            same = _identity(Document(file, path).data) == ours
        except FleetError:  # kubelet's parser is more lenient than ours
            same = bool(re.search(rf"(?m)^ {{1,4}}name: *{re.escape(ours[1])}\s*$", file.get("text", "")))
        if same:
            raise FleetError(
                f"{path} defines the same pod as {MANIFEST}. kubelet loads both, and the copy can win.",
                f"Move it out of {folder}.",
            )


def _identity(pod: Data) -> tuple[str, ...]:
    names = (pod.get("kind"), dig(pod, "metadata", "name"), dig(pod, "metadata", "namespace") or "default")
    return tuple(map(str, names))


def _without_manifest(cluster_version: str, wanted: list[Data]) -> Patch:
    minor = config_file.minor_of(cluster_version)
    name = POLICY_FLAG if minor < POLICY_NEEDED_BEFORE else "config"
    base = config_file.fresh(minor, name == POLICY_FLAG, {}) if wanted else ""
    config = config_file.merge(Document(_MISSING, DEFAULT_PATHS[name]), base, minor, wanted, [])
    if wanted:
        raise FleetError(
            f"There is no {MANIFEST}: kube-scheduler is not a static pod of kubeadm's here, so it can't be changed.",
            f"Give it this file yourself with --{name}, with its own kubeconfig's path if that differs:\n{config.text}",
        )
    return Patch(
        config, Merge(MANIFEST, "", [], {}), "", default_health_url(minor, {}), [], cluster_version.lstrip("v")
    )
