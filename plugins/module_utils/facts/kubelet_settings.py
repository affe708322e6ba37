"""kubelet's flags and config, read as kubelet reads them, whoever installed it."""

import os
import re
from typing import Dict, List

from ..machine import Machine

KUBEADM_CONFIG = "/var/lib/kubelet/config.yaml"

_FLAG_FILES = ("/var/lib/kubelet/kubeadm-flags.env", "/etc/default/kubelet", "/etc/sysconfig/kubelet")
_FLAGS = (
    "hostname-override|container-runtime-endpoint|container-runtime|cgroup-driver|fail-swap-on|node-ip|config"
    "|config-dir|kubeconfig|root-dir"
)
# No other field of a KubeletConfiguration has one of these names, so they are found in any form of YAML or JSON.
_SETTING = re.compile(r"""\b(cgroupDriver|failSwapOn|containerRuntimeEndpoint)["']?\s*:(?=\s*["']?([^\s"',}]+))""")


def program(machine: Machine, pid: str) -> str:
    """Return the file that a process runs, if that is a kubelet. Its name and arguments are its owner's to choose."""
    path = machine.link("/proc/{}/exe".format(pid)).replace(" (deleted)", "")
    return path if os.path.basename(path) == "kubelet" else ""


def process(machine: Machine) -> str:
    """Find a kubelet that is no unit's main process. A user's, or one in another PID namespace, is not the host's."""
    ours = machine.link("/proc/1/ns/pid")
    for path in machine.glob("/proc/[0-9]*/comm"):
        pid = path.split("/")[2]
        if machine.read(path) == "kubelet\n" and program(machine, pid):
            is_roots = re.search(r"^Uid:(\s+0){4}$", machine.read("/proc/{}/status".format(pid)), re.M)
            if is_roots and machine.link("/proc/{}/ns/pid".format(pid)) == ours:
                return pid
    return ""


def _uncommented(text: str) -> str:
    return re.sub(r"(?m)(^|\s)#.*", "", text)


def flags(machine: Machine, command: str, has_unit: bool) -> Dict[str, str]:
    """`command` is the running kubelet's. Otherwise the flags are those that its unit would give it."""
    if not command:
        unit = _uncommented(machine.run(["systemctl", "cat", "kubelet.service"]).out) if has_unit else ""
        files = re.findall(r"^EnvironmentFile=-?(/\S+)", unit, re.M) or _FLAG_FILES
        command = _uncommented("\n".join([unit, *map(machine.read, files)]))
        values = dict(re.findall(r"""\b([A-Z_][A-Z0-9_]*)=["']?(/[^\s"']*)""", command))
        command = re.sub(r"\$\{(\w+)\}", lambda name: values.get(name.group(1), name.group()), command)
    found = re.findall(r"""--({})(?:=|\s+)["']?(?!-)([^\s"'\\]+)""".format(_FLAGS.replace("-", "[-_]")), command)
    return {name.replace("_", "-"): value for name, value in found if "$" not in value}


def config(machine: Machine, path: str, drop_in_folder: str) -> Dict[str, str]:
    """Drop-ins override the file, in the order of their paths."""
    drop_ins: List[str] = []
    for folder, __, names in os.walk(machine.root + drop_in_folder) if drop_in_folder else ():
        drop_ins += [os.path.join(folder, name)[len(machine.root) :] for name in names if name.endswith(".conf")]
    paths = filter(None, [path, *sorted(drop_ins, key=lambda each: each.split("/"))])
    found = [pair for each in paths for pair in _SETTING.findall(_uncommented(machine.read(each)))]
    # After a key with no value comes the next key.
    return {key: value for key, value in found if value != "null" and not value.endswith(":")}
