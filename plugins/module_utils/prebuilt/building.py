"""Builds the driver's modules into a DKMS tarball, in trees of its own, so that the host's driver is not touched."""

import contextlib
import hashlib
import json
import os
import re
import shutil
from typing import Iterator, List

from .. import build_logs, store, transfer
from ..machine import Facts, HostError, Machine
from ..packages import manager
from . import source

_WORK = source.CACHE + "/nvidia-module-build"
_LOG = "/var/log/gpufleet-build.log"
_HOLDS_SOURCE = re.compile("^nvidia.*(dkms|kernel-source)")  # Ubuntu has dkms.conf and the source in two packages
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


class BuildError(HostError):
    """The source does not compile here, so no other way of installing it would work."""


@contextlib.contextmanager
def _workshop(machine: Machine) -> Iterator[str]:
    work = machine.root + _WORK
    shutil.rmtree(work, ignore_errors=True)
    os.makedirs(work + "/dkms")
    machine.environment["TMPDIR"] = work  # /tmp is often small or noexec
    try:
        yield work
    finally:
        shutil.rmtree(work)


def _unpack(machine: Machine, recipe: Facts) -> None:
    source.unpack(machine, recipe["installer"], recipe["version"], recipe["module_type"], _WORK)
    shutil.rmtree(machine.root + _WORK + "/unpacked")


def _compile(machine: Machine, module: str, sources: str, kernels: List[str]) -> List[str]:
    """`module` is NAME/VERSION. Return the words by which dkms finds it."""
    work = machine.root + _WORK
    what = [module, "--dkmstree", work + "/dkms", "--sourcetree", sources]
    machine.must(["dkms", "add", *what])
    for kernel in kernels:
        result = machine.run(["dkms", "build", *what, "-k", kernel], _SECONDS)
        if result.rc:
            text = build_logs.read(machine, "{}/dkms/{}/build/make.log".format(_WORK, module)) + result.tail()
            store.write_atomically(machine.root + _LOG, text.encode(), 0o644)
            lines = ["It does not build for kernel {}:".format(kernel), *build_logs.excerpt(text)]
            raise BuildError("\n".join([*lines, "The rest is in {} on that host.".format(_LOG)]))
    return what


def build(machine: Machine, recipe: Facts, kernel: str) -> Facts:
    """Return the tarball, on offer to the controller."""
    with _workshop(machine) as work:
        _unpack(machine, recipe)
        module = "nvidia/" + recipe["version"]
        what = _compile(machine, module, work, [kernel])
        if recipe["certificate"]:
            _require_signed(machine, recipe["certificate"], "{}/dkms/{}/{}".format(_WORK, module, kernel))
        machine.must(["dkms", "mktarball", *what, "-k", kernel, "--archive", work + "/module.tar.gz"], _SECONDS)
        with open(work + "/module.tar.gz", "rb") as stream:
            return transfer.offer(machine, stream)


def trial(machine: Machine, recipe: Facts) -> None:
    """Only see that the module builds: from the `installer`, or from the `packages` that apt would install."""
    with _workshop(machine) as work:
        if "installer" in recipe:
            _unpack(machine, recipe)
            _compile(machine, "nvidia/" + recipe["version"], work, recipe["kernels"])
            return
        for archive in manager.stage(machine, recipe["packages"]):
            if _HOLDS_SOURCE.search(os.path.basename(archive)):
                machine.must(["dpkg-deb", "--extract", machine.root + archive, work], _SECONDS)
        # There is none where the distribution ships the modules built.
        for path in machine.glob(_WORK + "/usr/src/nvidia*/dkms.conf"):
            module = "/".join(os.path.basename(os.path.dirname(path)).rsplit("-", 1))
            _compile(machine, module, work + "/usr/src", recipe["kernels"])


def _require_signed(machine: Machine, certificate: str, folder: str) -> None:
    """DKMS goes on without a word if it can't sign, and its older releases never do."""
    shown = machine.must(["openssl", "x509", "-inform", "DER", "-in", certificate, "-noout", "-serial"]).out
    serial = shown.strip().partition("=")[2].lstrip("0")
    modules = machine.glob(folder + "/*/module/*.ko*")
    keys = {machine.run(["modinfo", "-F", "sig_key", machine.root + path]).out for path in modules}
    if {"".join(key.replace(":", "").split()).lstrip("0") for key in keys} != {serial}:
        raise HostError("DKMS did not sign the modules for {}.".format(certificate))
