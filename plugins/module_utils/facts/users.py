"""Who uses the cards: the processes that have one open, and the containers that were given one."""

import re
from typing import List

from ..machine import Facts, Machine

# The hook mounts the device and the library. CDI makes the device, and mounts only the library.
_INJECTED = re.compile(r" /dev/nvidiactl |/libnvidia-ml\.so")


def holders(machine: Machine) -> List[Facts]:
    """List the processes that have a card open, and where each runs."""
    pids = {
        path.split("/")[2] for path in machine.glob("/proc/[0-9]*/fd/*") if machine.link(path)[:11] == "/dev/nvidia"
    }
    return [_holder(machine, pid) for pid in sorted(pids, key=int)]


def _holder(machine: Machine, pid: str) -> Facts:
    cgroup = machine.read("/proc/{}/cgroup".format(pid))
    # Under the systemd cgroup driver, the dashes of a pod's UID are underscores.
    pod = re.search(r"kubepods.*pod([0-9a-f_-]{32,36})", cgroup)
    unit = re.search(r"/([^/\s]+\.service)$", cgroup, re.M)
    return {
        "pid": int(pid),
        "name": machine.read("/proc/{}/comm".format(pid)).strip(),
        "place": "pod" if "kubepods" in cgroup else "container" if re.search("docker[-/]|libpod-", cgroup) else "host",
        "pod": pod.group(1).replace("_", "-") if pod else "",
        "unit": unit.group(1) if unit else "",
    }


def containers(machine: Machine) -> List[Facts]:
    """List a process of each container to which NVIDIA's runtime gave cards, which may be idle just now."""
    one_per_namespace = {machine.link(path): path for path in machine.glob("/proc/[0-9]*/ns/mnt")}
    one_per_namespace.pop(machine.link("/proc/1/ns/mnt"), None)
    pids = (path.split("/")[2] for path in one_per_namespace.values())
    return [_holder(machine, pid) for pid in pids if _INJECTED.search(machine.read("/proc/{}/mountinfo".format(pid)))]


def processes_of(machine: Machine, pods: List[str]) -> List[Facts]:
    """List the processes of the pods with these UIDs."""
    everyone = (_holder(machine, path.split("/")[2]) for path in machine.glob("/proc/[0-9]*/cgroup") if pods)
    return [process for process in everyone if process["pod"] in pods]
