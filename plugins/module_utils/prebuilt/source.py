"""Turns an unpacked .run file into the source that DKMS takes, as NVIDIA's installer would."""

import os
import re
import shutil
from typing import List

from ..machine import HostError, Machine

CACHE = "/var/cache/gpufleet"
MARK = "# Written by gpufleet.k8s: nvidia-uninstall does not know of this folder.\n"

_FOLDERS = {"open": "kernel-open", "proprietary": "kernel"}
_MOST_JOBS = 32  # the installer's own limit
_UNPACKED_TIMES = 4  # the installer's size; it is 3.5 for 550.163.01
_KEEP_FREE = 0.2  # by default, kubelet evicts pods when 15% of the images' disk is free


def dkms_conf(template: str, manifest: str, version: str) -> str:
    """The manifest's second line is the driver's version, and its fourth names the modules."""
    lines = [line.split() for line in manifest.splitlines()[:4]]
    if len(lines) < 4 or lines[1] != [version] or "nvidia" not in lines[3] or "__DKMS_MODULES" not in template:
        raise HostError(
            "The installer does not hold the module's source of driver {} in the usual way.".format(version)
        )
    entry = 'BUILT_MODULE_NAME[{0}]="{1}"\nDEST_MODULE_LOCATION[{0}]="/kernel/drivers/video"\n'
    values = {
        "__VERSION_STRING": version,
        "__JOBS": str(min(os.cpu_count() or 1, _MOST_JOBS)),
        "__EXCLUDE_MODULES": "",
        "__DKMS_MODULES": "".join(entry.format(*each) for each in enumerate(lines[3])),
    }
    blanks = re.compile("__[A-Z][A-Z_]+")
    unknown = sorted(set(blanks.findall(template)) - set(values))
    if unknown:
        raise HostError("The installer's dkms.conf asks for {}, which is unknown here.".format(unknown[0]))
    return MARK + blanks.sub(lambda found: values[found.group()], template)


def _extract(machine: Machine, installer: str, folder: str) -> None:
    machine.must(["sh", installer, "--extract-only", "--target", folder], timeout=1800)


def unpack_ahead(machine: Machine, installer: str, folder: str) -> bool:
    """Unpack the whole installer for a later step, if the node's pods can spare the disk. Say whether it was."""
    target = machine.root + folder
    shutil.rmtree(target, ignore_errors=True)
    disk = shutil.disk_usage(os.path.dirname(target))
    if disk.free - _UNPACKED_TIMES * os.path.getsize(machine.root + installer) < _KEEP_FREE * disk.total:
        return False
    machine.environment["TMPDIR"] = os.path.dirname(target)  # /tmp is often noexec
    try:
        _extract(machine, installer, folder)
    except HostError:
        shutil.rmtree(target, ignore_errors=True)
        raise
    return True


def unpack(machine: Machine, installer: str, version: str, module_type: str, tree: str) -> None:
    """Leave the source in `tree`, under the name that DKMS looks for."""
    unpacked = tree + "/unpacked"
    _extract(machine, installer, unpacked)
    folder = "{}/{}".format(unpacked, _FOLDERS[module_type])
    text = dkms_conf(machine.read(folder + "/dkms.conf"), machine.read(unpacked + "/.manifest"), version)
    with open(machine.root + folder + "/dkms.conf", "w", encoding="utf-8") as stream:
        stream.write(text)
    os.rename(machine.root + folder, "{}{}/nvidia-{}".format(machine.root, tree, version))


def ours(machine: Machine) -> List[str]:
    """Name the versions whose source in /usr/src came in one of our tarballs."""
    marked = [path for path in machine.glob("/usr/src/nvidia-*/dkms.conf") if machine.read(path).startswith(MARK)]
    return [os.path.dirname(path).partition("nvidia-")[2] for path in marked]


def spent(machine: Machine) -> List[str]:
    """Name what a build or a transfer may have left, if its run was cut off."""
    return machine.glob(CACHE + "/nvidia-module-*") + machine.glob(CACHE + "/part-*")
