"""What an upgrade must know of a host, and of the manifests that kubeadm writes anew from its ConfigMap."""

import os
import re
from typing import Dict, List, Optional, Set

from ..machine import Facts, Machine
from . import control_plane

PAUSE_FLAG = "--pod-infra-container-image"  # with which kubelet does not start from 1.35 on

_SETTING = re.compile(r"""^[\s-]*?["']?(--[a-z][^\s=]*(?:=.*?)?|mountPath: .*?)["']?\s*$""")


def _settings(lines: List[str]) -> Set[str]:
    """Pick the flags and the mounts out of a manifest's lines."""
    found = filter(None, (_SETTING.match(re.sub(r"(^|\s)#.*", "", line)) for line in lines))
    return {re.sub("[\"']", "", each.group(1)) for each in found}


def edits(diff: str) -> Dict[str, List[str]]:
    """Name, by manifest, what `kubeadm upgrade diff` would take away or change. A flag's value may be a secret."""
    found = {}
    for path, text in re.findall(r"^--- (\S+).*\n\+\+\+ .*\n((?:(?!--- /).*\n?)*)", diff, re.M):
        old, new = (_settings([line[1:] for line in text.splitlines() if line[:1] == sign]) for sign in "-+")
        if old - new:
            found[path] = sorted({each.partition("=")[0] for each in old - new})
    return found


def static_pods(machine: Machine, kubeadm_version: str) -> Facts:
    texts = {name: machine.read(control_plane.MANIFEST.format(name)) for name in control_plane.COMPONENTS}
    tags = {name: re.findall(r"image: .*:v?(\d+\.\d+\.\d+)", text) for name, text in texts.items() if text}
    diff = machine.run(["kubeadm", "upgrade", "diff", "v" + kubeadm_version], 60)
    return {
        "versions": {name: found[0] if found else "" for name, found in tags.items()},
        "edits": edits(diff.out),
        "error": diff.tail(2) if diff.rc else "",
        "etcd_flags": sorted(each for each in _settings(texts["etcd"].splitlines()) if each.startswith("--")),
        "etcd_folders": re.findall(r"""(?:--data-dir=|hostPath:\s+path: )["']?([^\s"']+)""", texts["etcd"]),
    }


def of_host(machine: Machine, containerd: str, patches: Optional[str]) -> Facts:
    own = [
        "/etc/default/kubelet",
        "/etc/sysconfig/kubelet",
        *machine.glob("/etc/systemd/system/kubelet.service.d/*.conf"),
    ]
    return {
        "containerd_path": machine.which(containerd),
        "lacks_patches": bool(patches) and not os.path.isdir(machine.root + str(patches)),
        "pause_flag_in": [path for path in own if re.search(r"(?m)^[^#\n]*" + PAUSE_FLAG, machine.read(path))],
    }
