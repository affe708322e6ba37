"""kube-scheduler on a control plane: its files, and its process."""

import os
import re
from typing import Dict, List, Optional, Set

from ..machine import Facts, Machine

MANIFESTS = "/etc/kubernetes/manifests"
DEFAULT_PATHS = ("/etc/kubernetes/scheduler-config.yaml", "/etc/kubernetes/scheduler-policy.json")
POD_LOGS = "/var/log/pods/*_kube-scheduler-*"

_FLAG = "--(?:config|policy[-_]config[-_]file)"
_VALUE = r"""(?:"([^"\n]+)"|'([^'\n]+)'|([^\s,\]}]+(?: +[^\s,\]}#]+)*))"""
_CREDENTIALS = re.compile(r"PRIVATE KEY-----|\bclusters\"?:")


def files(machine: Machine) -> Dict[str, Facts]:
    """Read the manifests that mention the scheduler, and whatever may be its config. A missing file is empty."""
    # Like kubelet, the glob skips names that start with a dot.
    manifests = [path for path in machine.glob(MANIFESTS + "/*") if os.path.isfile(machine.root + path)]
    texts = {path: machine.read(path) for path in manifests}
    found = {path: machine.user_file(path) for path, text in texts.items() if "kube-scheduler" in path + text}
    if not found:
        return {}
    text = "\n".join(re.sub(r"(?m)(^|\s)#.*", "", texts[path]) for path in found)
    named = re.findall(_FLAG + r"""(?:[=\s"',\\\]\[]|-\s|args"?:)+(/[^"'\\,\]\r\n]*)""", text)
    configs = _read(machine, text, {path.strip() for path in named}.union(DEFAULT_PATHS))
    for config in [file["text"] for file in configs.values() if "algorithmSource" in file.get("text", "")]:
        configs.update(_read(machine, text, _values(config, "path")))
    return dict(configs, **found)


def _values(text: str, key: str) -> Set[str]:
    return {"".join(forms) for forms in re.findall(r"""\b{}["']?\s*:\s*{}""".format(key, _VALUE), text)}


def _read(machine: Machine, manifest: str, inside: Set[str]) -> Dict[str, Facts]:
    """Without a parser, mounts can't be paired with their volumes, so every pair is tried."""
    folders = {os.path.normpath(path).rstrip("/") for path in _values(manifest, "mountPath")}
    inside = {os.path.normpath(path) for path in inside}
    rests = {path[len(folder) :] for path in inside for folder in folders if (path + "/").startswith(folder + "/")}
    parts = {"/" + part for part in _values(manifest, "subPath")} | {""}
    mounted = {source + part + rest for source in _values(manifest, "path") for part in parts for rest in rests}
    paths = {os.path.normpath("/" + path.lstrip("/")) for path in inside | mounted if path.startswith("/")}
    return {path: _candidate(machine, path) for path in sorted(paths) if path in inside or machine.exists(path)}


def _candidate(machine: Machine, path: str) -> Facts:
    if machine.exists(path) and not os.path.isfile(machine.root + path):
        return {"error": "it is not a plain file"}
    file = machine.user_file(path)
    return {"error": "it is a key or a kubeconfig"} if _CREDENTIALS.search(file.get("text", "")) else file


def running(machine: Machine, paths: List[str]) -> Optional[Facts]:
    """Return the control plane's scheduler, and which of `paths` changed after it started.

    In `args`, a config flag and its path are always one word.
    """
    found = [_process(machine, path.split("/")[2]) for path in machine.glob("/proc/[0-9]*/cmdline")]
    process = max(filter(None, found), key=lambda process: process["started"], default=None)
    if not process:
        return None
    started = process.pop("started")
    newer = [path for path in paths if machine.exists(path) and os.path.getmtime(machine.root + path) > started]
    return dict(process, newer=newer)


def start_time(machine: Machine, pid: str) -> Optional[float]:
    status = machine.read("/proc/{}/stat".format(pid)).rpartition(")")[2].split()
    boot = re.search(r"^btime (\d+)", machine.read("/proc/stat"), re.M)
    if len(status) < 20:
        return None
    # btime is rounded down, and a process can start within a second of its file's change.
    return (int(boot.group(1)) if boot else 0) + 1 + int(status[19]) / os.sysconf("SC_CLK_TCK")


def _process(machine: Machine, pid: str) -> Optional[Facts]:
    command = machine.read("/proc/{}/cmdline".format(pid)).rstrip("\0")
    if not re.match(r"([^\0]*/)?(kube-scheduler|hyperkube\0(kube-)?scheduler)(\0|$)", command):
        return None
    started = start_time(machine, pid)
    if started is None or not _is_the_control_planes(machine, pid):
        return None
    joined = re.sub("\0({})[\0=]".format(_FLAG), lambda flag: "\0" + flag.group(1).replace("_", "-") + "=", command)
    return {"pid": int(pid), "args": joined.split("\0"), "started": started}


def _is_the_control_planes(machine: Machine, pid: str) -> bool:
    """A static pod's UID is a digest, while that of an ordinary pod has dashes or, under systemd, underscores."""
    uids = re.findall(r"kubepods.*pod([0-9a-f_-]{32,36})", machine.read("/proc/{}/cgroup".format(pid)))
    if not uids:
        return True
    logs = machine.glob(POD_LOGS)  # these tell it from a second static scheduler
    return len(uids[0]) == 32 and (not logs or any(folder.endswith(uids[0]) for folder in logs))
