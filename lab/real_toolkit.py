"""NVIDIA's own container runtime, nvidia-ctk and CDI hook, installed as the published Go commands that they are."""

from dataclasses import replace
from pathlib import Path

from lab import conda, layout, programs, trust
from lab.apt_repo import publish
from lab.cache import cached
from lab.packages import Files, toolkit
from lab.system import run, write

RELEASE = toolkit.RELEASES[0]
MODULE = "github.com/NVIDIA/nvidia-container-toolkit"
COMMANDS = ("nvidia-container-runtime", "nvidia-ctk", "nvidia-cdi-hook")

# They call NVML, which is loaded only when they run.
_LINKING = '-ldflags=-extldflags "-Wl,--export-dynamic -Wl,--unresolved-symbols=ignore-in-object-files"'
# The lab's devices have no numbers of their own, which is what `nvidia-ctk system` works with.
_CTK = f"""#!/bin/sh
[ "$1" = system ] && exec /{layout.STANDINS}/ctk "$@"
exec /usr/libexec/nvidia-ctk "$@"
"""
_RUNC = f"""#!/bin/sh
case " $* " in *" create "*) /{layout.STANDINS}/connect-cards "$@" || exit;; esac
PATH=/usr/sbin:/usr/bin exec runc "$@"
"""


def _install(folder: Path) -> None:
    go = conda.install(["go-nocgo>=1.26"], "go") / "bin/go"
    work = layout.cache_dir() / "go"
    settings = (f"GOBIN={folder}", f"GOPATH={work}", f"GOCACHE={work}/build", "CGO_ENABLED=1", "CC=gcc")
    run("env", *settings, go, "install", _LINKING, *(f"{MODULE}/cmd/{name}@v{RELEASE}" for name in COMMANDS))


def commands() -> Path:
    """Return the folder with the three programs."""
    return cached("toolkit-commands", (RELEASE, _LINKING, *COMMANDS), _install)


def _build(folder: Path) -> None:
    files: Files = {
        **{f"usr/bin/{name}": commands() / name for name in COMMANDS},
        "usr/libexec/nvidia-ctk": commands() / "nvidia-ctk",
        "usr/bin/nvidia-ctk": _CTK,
        f"{layout.STANDINS}/ctk": programs.launcher("toolkit", "ctk"),
        "usr/local/sbin/runc": _RUNC,
        f"{layout.STANDINS}/connect-cards": programs.launcher("inject", "connect_cards"),
    }
    packages = [
        replace(each, files=each.files | files) if each.name.endswith("-base") else each
        for each in toolkit.packages()
        if each.version == f"{RELEASE}-1"
    ]
    publish(folder / "toolkit-real/stable/deb/amd64", packages)
    write(folder / "toolkit-real/gpgkey", trust.public_key())


def build() -> Path:
    """Return the folder that holds toolkit-real."""
    recipe = (Path(__file__), *programs.package_sources(), trust.keys() / "apt.asc", commands())
    return cached("downloads-real-toolkit", recipe, _build)
