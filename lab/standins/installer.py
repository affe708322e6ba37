"""A quick NVIDIA-Linux-x86_64-VERSION.run: the real one's flags and effects, around a tiny module."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lab.standins import kernel, nvml, payload, signing

LOG = Path("/var/log/nvidia-installer.log")
_logs = [LOG]  # the last is in use
# The uninstaller removes only what the installer brought.
OWNS_SOURCE = Path("/var/lib/nvidia/source")
HOME = Path(__file__).parents[2]
UTILITIES = ("nvidia-smi", "nvidia-persistenced", "nvidia-uninstall")
NO_TERMINAL = "There is no terminal to ask questions on; use --silent."
# Each flag, and the first branch that knows it.
SWITCHES = {
    "--silent -s": 0,
    "--dkms": 0,
    "--no-dkms": 520,
    "--no-kernel-modules": 515,
    "--extract-only -x": 0,
    "--skip-depmod": 0,
    "--uninstall": 0,
    "--version -v": 0,
    "--check": 0,
    "--accept-license -a": 0,
    "--no-questions -q": 0,
    "--no-backup -b": 0,
    "--no-x-check": 0,
    "--no-nouveau-check -z": 0,
    "--disable-nouveau -Z": 0,
    "--no-disable-nouveau": 545,
    "--no-opengl-files": 0,
    "--no-drm": 0,
    "--no-peermem": 470,
    "--no-cc-version-check": 0,
    "--no-install-compat32-libs": 0,
    "--no-install-libglvnd": 0,
    "--no-check-for-alternate-installs": 0,
    "--allow-installation-with-running-driver": 545,
    "--rebuild-initramfs": 545,
    "--no-rebuild-initramfs": 545,
    "--skip-module-load": 550,
}
VALUES = {
    "--kernel-module-build-directory -m": 515,
    "--kernel-module-type -M": 555,
    "--kernel-name -k": 0,
    "--concurrency-level -j": 0,
    "--module-signing-secret-key": 0,
    "--module-signing-public-key": 0,
    "--log-file-name": 0,
    "--target": 0,
    "--tmpdir": 0,
    "--ui": 0,
}


class InstallError(Exception):
    """A reason to give up."""


def parse(version: str, words: list[str]) -> argparse.Namespace:
    """Read the flags that this version knows; those of later versions read as unset."""
    branch = int(version.partition(".")[0])
    parser = argparse.ArgumentParser(prog="nvidia-installer", allow_abbrev=False)
    for flags, since in {**SWITCHES, **VALUES}.items():
        if branch >= since:
            parser.add_argument(*flags.split(), action="store" if flags in VALUES else "store_true")
        else:
            parser.set_defaults(**{flags.split()[0][2:].replace("-", "_"): None})
    args, unknown = parser.parse_known_args(words)
    if unknown:
        raise InstallError(f'unrecognized option: "{unknown[0]}"')
    flavours = {"open": True, "kernel-open": True, "proprietary": False, "kernel": False}
    asked = args.kernel_module_type or args.kernel_module_build_directory
    if asked and asked not in (("open", "proprietary") if args.kernel_module_type else ("kernel", "kernel-open")):
        raise InstallError(f'"{asked}" is not a valid kernel module type or directory.')
    args.open = flavours.get(asked)
    args.dkms = args.dkms or (branch >= 520 and not args.no_dkms)
    args.disable_nouveau = args.disable_nouveau or (branch >= 545 and not args.no_disable_nouveau)
    args.branch = branch
    return args


def _log(text: str) -> None:
    with _logs[-1].open("a") as log:
        log.write(text + "\n")


def _report(text: str) -> None:
    _log(text)
    print(f"\n{text}\n", file=sys.stderr)


def _run(*command: str | Path) -> bool:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    _log(f"-> executing: {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.returncode == 0


def _unload() -> bool:
    try:
        for name in (*kernel.NVIDIA_DEPENDANTS, "nvidia"):
            kernel.unload(name)
    except kernel.ModuleError:
        return False
    return True


def _check(args: argparse.Namespace, release: str) -> None:
    if not args.no_x_check and any(map(nvml.command_line, Path("/tmp").glob(".X[0-7]-lock"))):
        raise InstallError("You appear to be running an X server; please exit X before installing.")
    if not args.no_kernel_modules and not _unload() and not args.allow_installation_with_running_driver:
        raise InstallError(
            "An NVIDIA kernel module 'nvidia' appears to already be loaded in your kernel.  This may be because it "
            "is in use (for example, by an X server, a CUDA program, or the NVIDIA Persistence Daemon)."
        )
    if kernel.holds_a_card("nouveau") and not args.no_nouveau_check:
        if args.disable_nouveau:
            for folder in ("/etc/modprobe.d", "/usr/lib/modprobe.d"):
                Path(folder).mkdir(exist_ok=True)
                rules = "blacklist nouveau\noptions nouveau modeset=0\n"
                Path(folder, "nvidia-installer-disable-nouveau.conf").write_text(rules)
        if not args.allow_installation_with_running_driver:
            raise InstallError("The Nouveau kernel driver is currently in use by your system.")
    if Path("/usr/lib/nvidia/alternate-install-present").exists() and not args.no_check_for_alternate_installs:
        raise InstallError("The installation was canceled due to the presence of an alternate driver installation.")
    if args.no_kernel_modules:
        return
    for tool in ("cc", "make"):
        if not shutil.which(tool):
            raise InstallError(f"Unable to find the development tool `{tool}` in your path.")
    if not Path(f"/lib/modules/{release}/build/Makefile").exists():
        raise InstallError("Unable to find the kernel source tree for the currently running kernel.")


def _remove() -> None:
    if version := kernel.library_version():
        if shutil.which("dkms"):
            _run("dkms", "remove", f"nvidia/{version}", "--all")
        if OWNS_SOURCE.exists():
            shutil.rmtree(f"/usr/src/nvidia-{version}", ignore_errors=True)
            OWNS_SOURCE.unlink()
    for path in (
        *(path for name in payload.LIBRARIES for path in kernel.LIBRARY.parent.glob(f"{name}.so*")),
        *Path("/lib/modules").glob("*/kernel/drivers/video/nvidia*.ko"),
        *(Path("/usr/bin", name) for name in UTILITIES),
    ):
        path.unlink(missing_ok=True)


def _build(version: str, args: argparse.Namespace, release: str, folder: Path) -> None:
    """Build the modules in folder, sign them if both keys are given, and see whether the kernel takes them."""
    by_default = args.branch >= 560 and all(card["open"] for card in kernel.profile()["cards"])
    for name, text in payload.module_source(version, is_open=by_default if args.open is None else args.open).items():
        (folder / name).write_text(text)
    headers = f"/lib/modules/{release}/build"
    if not _run("make", "-C", folder, f"KERNEL_UNAME={release}", "modules"):
        raise InstallError('An error occurred while performing the step: "Building kernel modules".')
    keys = (args.module_signing_secret_key, args.module_signing_public_key)
    if kernel.has_fault("no-drm") and not (args.skip_module_load or args.kernel_name):
        raise InstallError("Unable to load the kernel module 'nvidia-drm.ko'.")
    for module in folder.glob("*.ko"):
        if all(keys):
            if not _run(f"{headers}/scripts/sign-file", "sha256", *keys, module):
                raise InstallError("Failed to sign kernel module.")
        elif not (args.skip_module_load or args.kernel_name or signing.accepted(module)):
            raise InstallError(
                "The kernel module failed to load. Secure boot is enabled on this system, so this is likely because "
                "it was not signed by a key that is trusted by the kernel."
            )


def _copy_modules(folder: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for module in folder.glob("*.ko"):
        shutil.copy(module, target)


def _install_modules(version: str, args: argparse.Namespace, release: str, folder: Path) -> None:
    shutil.copytree(folder, f"/usr/src/nvidia-{version}", ignore=shutil.ignore_patterns("*.ko"), dirs_exist_ok=True)
    OWNS_SOURCE.parent.mkdir(exist_ok=True)
    OWNS_SOURCE.touch()
    if args.dkms and shutil.which("dkms"):
        # DKMS gets the modules ready-made, so its own key signs only later builds.
        if not kernel.has_fault("no-dkms") and _run("dkms", "add", f"nvidia/{version}"):
            _copy_modules(folder, Path(f"/var/lib/dkms/nvidia/{version}/{release}/x86_64/module"))
            if _run("dkms", "install", f"nvidia/{version}", "-k", release):
                return
        _report("WARNING: Failed to register the kernel modules with DKMS.")
    _copy_modules(folder, Path(f"/lib/modules/{release}/kernel/drivers/video"))
    _run("/sbin/depmod", "-a", release)


def _install(version: str, args: argparse.Namespace) -> None:
    if not (args.silent or args.no_questions):
        raise InstallError(NO_TERMINAL)
    release = args.kernel_name or os.uname().release
    _check(args, release)
    if args.no_kernel_modules:
        _remove()
    else:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder).chmod(0o755)
            _build(version, args, release, Path(folder))
            _remove()
            _install_modules(version, args, release, Path(folder))
    for name, source in payload.LIBRARIES.items():
        code = str(Path(__file__).with_name(source))
        _run(*payload.compiler(f"{name}.so.1", code, f"{kernel.LIBRARY.parent}/{name}.so.{version}"))
    _run("/sbin/ldconfig")
    for name in UTILITIES:
        shutil.copy(HOME / name, "/usr/bin")
    # By default it does if the image has nouveau, as each does here.
    if args.branch >= 545 and not (args.no_rebuild_initramfs or args.no_kernel_modules):
        _run(*(("dracut", "--force") if shutil.which("dracut") else ("/usr/sbin/update-initramfs", "-u")))
    if not (args.skip_module_load or args.kernel_name or args.no_kernel_modules):
        try:
            kernel.load("nvidia")
        except kernel.ModuleError as error:
            _report(f"WARNING: Unable to load the kernel module 'nvidia.ko'. {error}")
    _log(f"-> Installation of the NVIDIA Accelerated Graphics Driver (version: {version}) is now complete.")


def uninstall(words: list[str]) -> int | str:
    """Act as nvidia-uninstall."""
    return main([kernel.library_version() or "0", "--uninstall", *words])


def _uninstall() -> int:
    _logs.append(LOG.with_name("nvidia-uninstall.log"))
    _logs[-1].write_text("")
    _unload()
    _remove()
    _run("/sbin/depmod", "-a")
    _run("/sbin/ldconfig")
    return 0


def _extract(version: str, target: Path) -> int | str:
    if target.exists():
        return f"The directory '{target}' already exists."
    for name, text in payload.unpacked(version).items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_text(text)
    (target / "nvidia-installer").write_text(f'#!/bin/sh\nexec {HOME}/installer {version} "$@"\n')
    (target / "nvidia-installer").chmod(0o755)
    return 0


def main(words: list[str]) -> int | str:
    """Act as the installer of the version in the first word."""
    version, *flags = words
    try:
        args = parse(version, flags)
    except InstallError as error:
        return f"nvidia-installer: {error}\n\nERROR: Invalid commandline, please run `nvidia-installer --help`."
    if args.check or args.version:
        print("check sums and md5 sums are ok" if args.check else f"nvidia-installer:  version {version}")
        return 0
    if args.extract_only:
        return _extract(version, Path(args.target or f"NVIDIA-Linux-x86_64-{version}"))
    if os.geteuid():
        return "ERROR: nvidia-installer must be run as root"
    if args.uninstall:
        return _uninstall() if args.silent or args.no_questions else f"ERROR: {NO_TERMINAL}"
    LOG.write_text(f"nvidia-installer log file '{LOG}'\ncreation time: {time.ctime()}\ninstaller version: {version}\n")
    _log(f"nvidia-installer command line: {' '.join(flags)}")
    try:
        _install(version, args)
    except InstallError as error:
        _report(f"ERROR: {error}")
        _report(f"ERROR: Installation has failed.  Please see the file '{LOG}' for details.")
        return 1
    return 0
