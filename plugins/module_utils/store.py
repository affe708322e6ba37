"""What the collection keeps on a host. Every record names its format, so that later releases can read it."""

import json
import os
import shutil
import tempfile
import time
from typing import Dict, List, Optional

from . import records
from .machine import Facts, HostError, Machine

DIRECTORY = "/var/lib/gpufleet"
FORMAT = records.FORMAT
JOIN_RECORD = DIRECTORY + "/joined.json"  # there if it was we who joined the host
PACKAGE_RECORD = DIRECTORY + "/packages.json"
CLUSTER_RECORD = DIRECTORY + "/cluster.json"
DRIVER_RECORD = DIRECTORY + "/driver.json"
LAYOUT_RECORD = DIRECTORY + "/layout.json"
STOPPED_RECORD = DIRECTORY + "/stopped.json"
BLACKLISTING_RECORD = DIRECTORY + "/blacklisting.json"  # there until the initramfs has the blacklist
OLD_MODULE_RECORD = DIRECTORY + "/old-module.json"  # there while the initramfs may have a replaced driver's module
_METHODS = ("runfile", "nvidia", "distribution", None)
SHAPES: Dict[str, Facts] = {
    JOIN_RECORD: {},
    PACKAGE_RECORD: {"installed": [str]},
    CLUSTER_RECORD: {"ca_sha256": str, "initialised": bool},
    DRIVER_RECORD: {"method": _METHODS, "versions": [str], "fabric_manager?": bool},
    LAYOUT_RECORD: {"class": str, "settings": {"mig_layout?": list, "mig_card_layouts?": dict}},
    STOPPED_RECORD: {"units": [str], "modules?": [str]},
    BLACKLISTING_RECORD: {},
    OLD_MODULE_RECORD: {},
}

_CA = "/etc/kubernetes/pki/ca.crt"


def write_atomically(path: str, data: bytes, mode: int) -> None:
    """Replace a file in one step. An existing file's owner, mode and extended attributes carry over."""
    directory = os.path.dirname(path)
    os.makedirs(directory, exist_ok=True)
    # The leading dot keeps the file from kubelet and from import globs such as *.toml.
    descriptor, temporary = tempfile.mkstemp(dir=directory, prefix=".gpufleet-")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            if os.path.exists(path):
                old = os.stat(path)
                os.chown(temporary, old.st_uid, old.st_gid)
                shutil.copystat(path, temporary)
            else:
                os.chmod(temporary, mode)
            stream.write(data)
            stream.flush()
            os.fsync(descriptor)
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise


def write_record(path: str, record: Facts) -> None:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    write_atomically(path, json.dumps(dict(record, format=FORMAT), sort_keys=True).encode() + b"\n", 0o600)


def record_cluster(machine: Machine, initialised: bool) -> None:
    """Note that the cluster with this host's CA is one that we created, or began to."""
    record = {"ca_sha256": machine.user_file(_CA)["sha256"], "initialised": initialised}
    write_record(machine.root + CLUSTER_RECORD, record)


def _read(machine: Machine, path: str) -> Facts:
    try:
        return records.read(machine.read(path), SHAPES[path]) if machine.exists(path) else {}
    except records.RecordError as error:
        raise HostError("{} {}.".format(path, error)) from None


def cluster_record(machine: Machine) -> Optional[Facts]:
    """Return that note, unless the host has since been reset or given another cluster."""
    try:
        record = _read(machine, CLUSTER_RECORD)
    except HostError:
        return None  # the rest of the host can be read, and a plan that needs this record names the damage
    return record if record and record["ca_sha256"] == machine.user_file(_CA)["sha256"] else None


def record_packages(machine: Machine, names: List[str]) -> None:
    """Note packages that the host did not have before us."""
    before = _read(machine, PACKAGE_RECORD).get("installed", [])
    write_record(machine.root + PACKAGE_RECORD, {"installed": sorted({*before, *names})})


def back_up(machine: Machine, path: str) -> str:
    """Copy a file, with its mode, to a folder that only root can enter and no service watches."""
    backups = machine.root + DIRECTORY + "/backups"
    os.makedirs(backups, mode=0o700, exist_ok=True)
    folder = tempfile.mkdtemp(dir=backups, prefix=time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime()))
    copy = shutil.copy2(machine.root + path, os.path.join(folder, os.path.basename(path)))
    write_record(folder + ".json", {"path": path})
    return str(copy)
