"""The guest's installer. It takes the flags that the lab's quick one does, and has DKMS build real modules."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from lab.standins import payload
from lab.standins.installer import InstallError, parse

UNPACKED = Path(__file__).parents[2]
HOME = Path("/usr/lib/gpufleet-guest")
LOG = Path("/var/log/nvidia-installer.log")
LIBRARY = Path("/usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1")
CUDA_LIBRARY = LIBRARY.with_name("libcuda.so.1")
CUDA_DRIVER = HOME / "cuda-driver"
BUILT = ("nvidia", "nvidia-uvm")
PROGRAMS = {
    Path("/usr/bin/nvidia-smi"): ("card", "smi"),
    Path("/usr/bin/nvidia-persistenced"): ("card", "persistenced"),
    Path("/usr/bin/nvidia-uninstall"): ("installer", "uninstall"),
    CUDA_DRIVER: ("card", "cuda"),
}


def _log(text: str) -> None:
    with LOG.open("a") as log:
        log.write(text + "\n")


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    _log(f"-> executing: {' '.join(map(str, command))}\n{done.stdout}")
    if done.returncode:
        raise InstallError(f"`{command[0]}` failed:\n{done.stdout}")


def _write_source(version: str, *, is_open: bool) -> None:
    source = Path(f"/usr/src/nvidia-{version}")
    shutil.copytree(UNPACKED / "guest/modules", source, ignore=shutil.ignore_patterns("nouveau.c"))
    release = {
        "VERSION": version,
        "LICENCE": "Dual MIT/GPL" if is_open else "NVIDIA",
        "TITLE": "Open Kernel Module for x86_64" if is_open else "x86_64 Kernel Module",
    }
    (source / "release.h").write_text("".join(f'#define {name} "{value}"\n' for name, value in release.items()))
    (source / "Kbuild").write_text("".join(f"obj-m += {name}.o\n" for name in BUILT) + "KBUILD_CFLAGS += -g0\n")
    config = f'PACKAGE_NAME="nvidia"\nPACKAGE_VERSION="{version}"\nAUTOINSTALL="yes"\n'
    for number, name in enumerate(BUILT):
        config += f'BUILT_MODULE_NAME[{number}]="{name}"\nDEST_MODULE_LOCATION[{number}]="/kernel/drivers/video"\n'
    (source / "dkms.conf").write_text(config)


def _install_modules(version: str, release: str, keys: list[str]) -> None:
    _run("dkms", "build", f"nvidia/{version}", "-k", release)
    # The first modules are signed as the installer's flags say. Only rebuilds go by DKMS's own settings.
    for module in Path(f"/var/lib/dkms/nvidia/{version}/{release}/x86_64/module").glob("*.ko"):
        _run("strip", "--strip-debug", module)
        if keys:
            _run(f"/lib/modules/{release}/build/scripts/sign-file", "sha256", *keys, module)
    _run("dkms", "install", f"nvidia/{version}", "-k", release)


def _install_programs(version: str) -> None:
    for library, source in ((LIBRARY, "/dev/null"), (CUDA_LIBRARY, str(UNPACKED / "standins/libcuda.c"))):
        target = str(library.with_suffix(f".{version}"))
        _run(*payload.compiler(library.name, source, target), f'-DDRIVER="{CUDA_DRIVER}"')
    _run("ldconfig")
    shutil.copytree(UNPACKED, HOME / "lab")
    for program, (module, function) in PROGRAMS.items():
        program.write_text(
            f'#!/usr/bin/python3 -ISB\nimport sys\nsys.path.append("{HOME}")\n'
            f"from lab.guest.standins.{module} import {function}\nsys.exit({function}(sys.argv[1:]))\n"
        )
        program.chmod(0o755)


def _remove() -> None:
    for name in ("nvidia_uvm", "nvidia"):
        if Path("/sys/module", name).exists():
            _run("rmmod", name)
    for source in Path("/usr/src").glob("nvidia-*"):
        version = source.name.removeprefix("nvidia-")
        if Path("/var/lib/dkms/nvidia", version).exists():
            _run("dkms", "remove", f"nvidia/{version}", "--all")
        shutil.rmtree(source)
    for library in filter(Path.exists, (LIBRARY, CUDA_LIBRARY)):
        library.resolve().unlink()
        library.unlink()
        _run("ldconfig")
    for program in PROGRAMS:
        program.unlink(missing_ok=True)
    shutil.rmtree(HOME, ignore_errors=True)


def uninstall(words: list[str]) -> str | None:
    """Unload and remove the driver."""
    try:
        parse(LIBRARY.resolve().name.removeprefix("libnvidia-ml.so."), words)
        _remove()
    except InstallError as error:
        return f"ERROR: {error}"
    return None


def _install(version: str, words: list[str]) -> None:
    signing = argparse.ArgumentParser(allow_abbrev=False, add_help=False)
    signing.add_argument("--module-signing-secret-key")
    signing.add_argument("--module-signing-public-key")
    pair, rest = signing.parse_known_args(words)
    keys = [path for path in (pair.module_signing_secret_key, pair.module_signing_public_key) if path]
    args = parse(version, rest)
    if args.check or args.version:
        print("check sums and md5 sums are ok" if args.check else f"nvidia-installer:  version {version}")
        return
    if args.uninstall:
        _remove()
        return
    LOG.write_text(f"nvidia-installer command line: {' '.join(words)}\n")
    if not (args.silent and args.dkms):
        raise InstallError("This stand-in installs only with --silent, and through DKMS.")
    if Path("/sys/module/nouveau").exists() and not args.no_nouveau_check:
        raise InstallError("The Nouveau kernel driver is currently in use by your system.")
    _remove()
    _write_source(version, is_open=args.open is not False)
    _install_modules(version, args.kernel_name or os.uname().release, keys)
    _install_programs(version)


if __name__ == "__main__":
    try:
        _install(sys.argv[1], sys.argv[2:])
    except InstallError as error:
        _log(f"ERROR: {error}")
        sys.exit(f"ERROR: {error}")
