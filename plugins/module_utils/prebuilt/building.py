"""Builds the driver's modules into a DKMS tarball, in trees of its own, so that the host's driver is not touched."""

import hashlib
import json
import os
import shutil

from .. import transfer
from ..machine import Facts, HostError, Machine
from . import source

_WORK = source.CACHE + "/nvidia-module-build"
_SECONDS = 2 * 3600
# What shapes the modules, besides the installer and the programs. nvidia-peermem is linked against OFED's symbols.
_INPUTS = (
    "/lib/modules/{}/build/.config",
    "/lib/modules/{}/build/Module.symvers",
    "/lib/modules/{}/build/include/generated/*.h",
    "/usr/src/ofa_kernel/*/{}/Module.symvers",
    "/usr/src/ofa_kernel/{}/Module.symvers",
    "/usr/src/ofa_kernel/default/Module.symvers",
    "/usr/src/ofa_kernel/Module.symvers",
    "/var/lib/dkms/mlnx-ofed-kernel/Module.symvers",
    "/etc/dkms/*.conf",
    "/etc/dkms/framework.conf.d/*.conf",
)


def identify(machine: Machine, recipe: Facts, kernel: str) -> str:
    """Return a digest that is the same on two hosts only if each would build what the other does."""
    if not machine.exists("/lib/modules/{}/build".format(kernel)):
        raise HostError("The headers of kernel {} are not installed.".format(kernel))
    paths = [path for pattern in _INPUTS for path in machine.glob(pattern.format(kernel))]
    programs = [recipe["compilers"][kernel] or "cc", "cc", "ld", "dkms"]
    inputs = [
        [kernel, os.uname().machine, recipe["version"], recipe["module_type"]],
        [machine.digest(path) for path in (recipe["installer"], recipe["certificate"]) if path],
        [(path, machine.digest(path)) for path in paths],
        [machine.must([program, "--version"]).out for program in programs],
    ]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


def build(machine: Machine, recipe: Facts, kernel: str) -> Facts:
    """Return the tarball, on offer to the controller."""
    work, version = machine.root + _WORK, recipe["version"]
    shutil.rmtree(work, ignore_errors=True)
    os.makedirs(work + "/dkms")
    machine.environment["TMPDIR"] = work  # /tmp is often small or noexec
    try:
        source.unpack(machine, recipe["installer"], version, recipe["module_type"], _WORK)
        shutil.rmtree(work + "/unpacked")
        what = ["nvidia/" + version, "--dkmstree", work + "/dkms", "--sourcetree", work]
        machine.must(["dkms", "add", *what])
        if machine.run(["dkms", "build", *what, "-k", kernel], _SECONDS).rc:
            log = machine.run(["tail", "-n", "15", "{}/dkms/nvidia/{}/build/make.log".format(work, version)])
            raise HostError("dkms build failed:\n" + log.tail(15))
        if recipe["certificate"]:
            _require_signed(machine, recipe["certificate"], "{}/dkms/nvidia/{}/{}".format(_WORK, version, kernel))
        machine.must(["dkms", "mktarball", *what, "-k", kernel, "--archive", work + "/module.tar.gz"], _SECONDS)
        with open(work + "/module.tar.gz", "rb") as stream:
            return transfer.offer(machine, stream)
    finally:
        shutil.rmtree(work)


def _require_signed(machine: Machine, certificate: str, folder: str) -> None:
    """DKMS goes on without a word if it can't sign, and its older releases never do."""
    shown = machine.must(["openssl", "x509", "-inform", "DER", "-in", certificate, "-noout", "-serial"]).out
    serial = shown.strip().partition("=")[2].lstrip("0")
    modules = machine.glob(folder + "/*/module/*.ko*")
    keys = {machine.run(["modinfo", "-F", "sig_key", machine.root + path]).out for path in modules}
    if {"".join(key.replace(":", "").split()).lstrip("0") for key in keys} != {serial}:
        raise HostError("DKMS did not sign the modules for {}.".format(certificate))
