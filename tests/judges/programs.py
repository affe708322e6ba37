"""The real containerd, dockerd and promtool, from Debian's packages. Nothing is installed, and no daemon is started."""

import functools
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from lab import debian, tools
from lab.cache import cached
from lab.system import remove_tree, run, write

# Debian 12's dockerd has no --validate.
PACKAGES = {
    "bookworm": ("containerd",),
    "trixie": ("containerd", "docker.io", "promtool"),
    "sid": ("containerd", "docker.io"),
}


@dataclass(frozen=True)
class Program:
    path: Path

    @functools.cached_property
    def version(self):
        return tuple(map(int, re.search(r"(\d+)\.(\d+)\.(\d+)", run(self.path, "--version")).groups()))

    def __call__(self, *arguments):
        path = {"PATH": str(self.path.parent)}  # dockerd looks for docker-proxy
        return subprocess.run(
            [self.path, *arguments], env=path, capture_output=True, text=True, timeout=60, check=False
        )


@functools.cache
def _mirror():
    if not debian.mirror("Debian"):
        run("apt-get", "update", check=False)  # apt knows its mirrors' labels only after that
    return debian.mirror("Debian")


def _unpack(suite, folder):
    mirror = _mirror() or pytest.skip("the judges need a Debian mirror in apt's configuration")
    apt = folder / "apt"
    write(apt / "sources.list", f"deb [signed-by={tools.DEBIAN_KEYRING} target=Packages] {mirror} {suite} main\n")
    for part in ("lists/partial", "archives/partial", "sources.list.d"):
        (apt / part).mkdir(parents=True)
    settings = {
        "Dir::Etc::SourceList": apt / "sources.list",
        "Dir::Etc::SourceParts": apt / "sources.list.d",
        "Dir::State::Lists": apt / "lists",
        "Dir::State::Status": "/dev/null",
        "Dir::Cache": apt,
    }
    apt_get = ["env", f"--chdir={apt}", "apt-get", *(f"--option={key}={value}" for key, value in settings.items())]
    run(*apt_get, "update", "--error-on=any")
    run(*apt_get, "download", *PACKAGES[suite])
    for package in apt.glob("*.deb"):
        run("dpkg-deb", "--extract", package, folder)
    remove_tree(apt)


def program(suite, path):
    return Program(cached(f"judges-{suite}", PACKAGES[suite], functools.partial(_unpack, suite)) / path)
