"""Reads and changes kube-scheduler's static pod manifest."""

import hashlib
import posixpath
import re

from ...formats.merging import MEND
from ...formats.yaml_text import Document, Path
from ...model.errors import FleetError
from ...model.facts import UserFile
from ...model.values import Data, dig
from . import volume_mounts

ANNOTATION = "gpufleet/scheduler-config"

_SHELLS = ("sh", "bash", "ash", "dash")
_VOLUMES = ("spec", "volumes")


class Pod:
    def __init__(self, file: UserFile, name: str) -> None:
        self.document, self.name = Document(file, name), name
        if self.document.data.get("kind") != "Pod":
            raise FleetError(
                f"{name} does not define a Pod.", "`kubeadm init phase control-plane scheduler` writes one."
            )
        self._container = self._find_container()
        self._mounts = (*self._container, "volumeMounts")
        words = [word for __, word in self._words()]
        if any(posixpath.basename(word) in _SHELLS or re.search(r"kube-scheduler\s+-", word) for word in words):
            raise FleetError(
                f"{name} starts the scheduler through a shell or in one string, so its flags can't be changed safely.",
                "Write the command as a list, with one flag an item.",
            )

    def _find_container(self) -> Path:
        containers = self.document.entries(("spec", "containers"))
        for keys in (("name",), ("command", "args"), ("image",)):
            found = [path for path, item in containers if any("kube-scheduler" in str(item.get(key)) for key in keys)]
            if len(found) == 1:
                return found[0]
        if len(containers) == 1 and "scheduler" in str(containers[0][1]):
            return containers[0][0]
        raise FleetError(f"{self.name} has no one container that runs kube-scheduler.", MEND)

    def _words(self) -> list[tuple[Path, str]]:
        lists = [(*self._container, key) for key in ("command", "args")]
        paths = [(*path, index) for path in lists for index in range(len(self.document.get(path, list)))]
        return [(path, self.document.get(path, str)) for path in paths]

    def _flags(self) -> dict[str, tuple[str, Path, str]]:
        """Map a flag to its value, the item that holds the value, and what precedes it there. The last one wins."""
        flags = {}
        words = self._words()
        for (path, word), (after, following) in zip(words, [*words[1:], ((), "-")], strict=False):
            if match := re.fullmatch(r"--([\w-]+)(?:[= ](.*))?", word, re.S):
                name = match[1].replace("_", "-")
                if match[2] is None and not following.startswith("-"):
                    flags[name] = (following, after, "")
                else:
                    flags[name] = ("true" if match[2] is None else match[2], path, f"--{name}=")
        return flags

    @property
    def flags(self) -> dict[str, str]:
        return {name: value.strip("\"' ") for name, (value, *__) in self._flags().items()}

    @property
    def version(self) -> str:
        """The version in the image's tag, if it has one."""
        image = self.document.get((*self._container, "image"), str).partition("@")[0]
        match = re.search(r":v?(1\.(?:1[5-9]|[2-9]\d)(?:\.\d+)?)(?!\d)[^/:]*$", image)
        return match[1] if match else ""

    @property
    def mounts(self) -> list[Data]:
        volumes = {str(item.get("name")): dig(item, "hostPath", "path") for __, item in self.document.entries(_VOLUMES)}
        mounts = []
        for __, mount in self.document.entries(self._mounts):
            source = None if mount.get("subPathExpr") else volumes.get(str(mount.get("name")))
            mounts.append({**mount, "hostPath": source and f"{source}/{mount.get('subPath') or ''}"})
        return mounts

    def host_path(self, inside: str) -> str:
        return volume_mounts.host_path(self.mounts, inside, self.name)

    def health_url(self, minor: int) -> str:
        ports = self.document.entries((*self._container, "ports"))
        named = {str(port.get("name")): port.get("containerPort") for __, port in ports}
        for kind in ("livenessProbe", "startupProbe", "readinessProbe"):
            if probe := self.document.get((*self._container, kind, "httpGet"), dict):
                host, port = str(probe.get("host") or "127.0.0.1"), str(probe.get("port"))
                address = f"{f'[{host}]' if ':' in host else host}:{named.get(port, port)}"
                scheme, path = str(probe.get("scheme") or "http"), str(probe.get("path") or "")
                return f"{scheme.lower()}://{address}/{path.lstrip('/')}"
        return default_health_url(minor, self.flags)

    def set_flag(self, name: str, value: str) -> None:
        """This also mends quotes or a space inside the item, which no shell is there to remove."""
        change = f"--{name}={value}"
        if found := self._flags().get(name):
            self.document.set(found[1], found[2] + value, change)
        else:
            container = self.document.get(self._container, dict)
            key = "command" if container.get("command") and not container.get("args") else "args"
            self.document.append((*self._container, key), change, change)

    def mount(self, wanted: Data) -> None:
        if volume_mounts.is_missing(self.mounts, wanted, self.name):
            name, change = wanted["name"], f"mount {wanted['hostPath']}"
            self.document.append(
                self._mounts, {"mountPath": wanted["mountPath"], "name": name, "readOnly": True}, change
            )
            volumes = self.document.entries(_VOLUMES)
            path = next((path for path, item in volumes if item.get("name") == name), (*_VOLUMES, len(volumes)))
            self.document.set(path, {"hostPath": {"path": wanted["hostPath"], "type": "File"}, "name": name}, change)

    def unmount_all_but(self, needed: list[Data]) -> None:
        for listed in (self._mounts, _VOLUMES):
            for path, item in reversed(self.document.entries(listed)):
                if volume_mounts.is_stale(item, needed):
                    self.document.delete(path, f"remove the mount {item['name']}")

    def stamp(self, text: str, always: bool) -> None:
        """Note a digest of `text`. kubelet restarts a static pod only when its manifest changes."""
        digest, path = hashlib.sha256(text.encode()).hexdigest(), ("metadata", "annotations", ANNOTATION)
        if always and self.document.get(path, str) == f"sha256:{digest}":
            digest = hashlib.sha256(digest.encode()).hexdigest()
        self.document.set(path, f"sha256:{digest}", "restart the scheduler")


def default_health_url(minor: int, flags: dict[str, str]) -> str:
    if minor < 17:
        return f"http://127.0.0.1:{flags.get('port', 10251)}/healthz"
    return f"https://127.0.0.1:{flags.get('secure-port', 10259)}/healthz"
