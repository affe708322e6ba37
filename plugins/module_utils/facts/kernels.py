"""The kernels that matter to the driver, DKMS, and module signing."""

import os
import re
from typing import List, Optional

from ..machine import NOT_FOUND, Facts, Machine
from . import grub

DRIVER_VERSION = r"\d{3}\.\d+(?:\.\d+)?"

# Kernels' own modules that a node may need, and that distributions put in a package of their own.
_EXTRA_MODULES = ("br_netfilter", "drm_kms_helper", "ib_umad", "ib_uverbs", "rdma_ucm", "mlx5_ib", "mlx4_ib")


def next_boot(machine: Machine, running: str) -> str:
    """Name the kernel that boots next: the one that grubby or GRUB's default entry names, or else the newest."""
    installed = [path.partition("vmlinuz-")[2] for path in machine.glob("/boot/vmlinuz-[1-9]*")]
    chosen = machine.run(["grubby", "--default-kernel"]).out.strip().partition("vmlinuz-")[2]
    chosen = chosen or grub.default_kernel(machine, installed)
    if chosen in installed:
        return chosen
    return max([running, *installed], key=lambda kernel: [int(part) for part in re.findall(r"\d+", kernel)])


def _missing_modules(machine: Machine, release: str) -> List[str]:
    """An old modinfo does not find those that are built in."""
    unknown = re.findall(r"Module (\w+) not found", machine.run(["modinfo", "-n", *_EXTRA_MODULES, "-k", release]).err)
    built_in = machine.read("/lib/modules/{}/modules.builtin".format(release)).replace("-", "_")
    return [name for name in unknown if "/{}.ko".format(name) not in built_in]


def module_field(machine: Machine, kernel: str, field: str) -> str:
    # Debian's packages give the module other names.
    for name in ("nvidia", "nvidia-current", "nvidia-current-open"):
        value = machine.run(["modinfo", "-F", field, name, "-k", kernel]).out.strip()
        if value:
            return value
    return ""


def kernel(machine: Machine, release: str) -> Facts:
    compiler = re.search(r'^CONFIG_CC_VERSION_TEXT="\S*?(gcc-\d+) ', machine.read("/boot/config-" + release), re.M)
    return {
        "headers": machine.exists("/lib/modules/{}/build".format(release)),
        "compiler": compiler.group(1) if compiler else "",
        "module": module_field(machine, release, "version"),
        "missing_modules": _missing_modules(machine, release),
    }


def dkms(machine: Machine) -> Facts:
    result = machine.run(["dkms", "status"])
    # DKMS 3 prints "nvidia/V, KERNEL, ARCH: installed"; DKMS 2 has a comma for the slash.
    pattern = r"^(nvidia[\w-]*)(?:/|, )({})(?:, ([^,]+), [^:]+)?: (\w+)".format(DRIVER_VERSION)
    keys = ("name", "version", "kernel", "state")
    return {
        "modules": [dict(zip(keys, row)) for row in re.findall(pattern, result.out, re.M)],
        "error": " ".join(result.err.split()) if result.rc not in (0, NOT_FOUND) else "",
        "leftovers": [
            os.path.dirname(path)
            for path in machine.glob("/var/lib/dkms/*/[0-9]*/sourc[e]")  # a pattern, so that dead links match
            if not machine.exists(path + "/dkms.conf")
        ],
    }


def signing(machine: Machine, key: Optional[str], certificate: Optional[str]) -> Facts:
    """Say which of the user's two files are missing, and what the firmware says of the certificate."""
    if not key or not certificate:
        return {}
    missing = [path for path in (key, certificate) if not machine.exists(path)]
    # Its exit codes were swapped between releases, so its words count.
    answer = "" if missing else " ".join(machine.run(["mokutil", "--test-key", certificate]).tail(2).split())
    return {
        "missing": missing,
        "is_pem": "-----BEGIN" in machine.read(certificate),
        "enrolled": bool(re.search("already (enrolled|in db|in the built-in)", answer)),
        "answer": answer,
    }
