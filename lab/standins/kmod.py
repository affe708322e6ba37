"""modprobe and its relatives, acting on the simulated kernel."""

import argparse
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from lab.standins import kernel


def blacklist() -> set[str]:
    """Return the modules that modprobe.d keeps from loading by themselves."""
    files = [path for folder in ("/etc", "/usr/lib") for path in Path(folder, "modprobe.d").glob("*.conf")]
    names = [name for path in files for name in re.findall(r"^\s*blacklist\s+(\S+)", path.read_text(), re.M)]
    return {name.replace("-", "_") for name in names}


def initramfs(release: str | None = None) -> Path:
    """Return a kernel's initramfs, by default the running one's. Here it is a JSON record."""
    release = release or os.uname().release
    return Path(
        "/boot", f"initramfs-{release}.img" if Path("/etc/redhat-release").exists() else f"initrd.img-{release}"
    )


def contents(image: Path) -> dict[str, Any]:
    """Return the `blacklist` that an image was made with, and the version of its copy of `nvidia`, if any."""
    return {"blacklist": [], "nvidia": "", **json.loads((image.exists() and image.read_text()) or "{}")}


def _make(image: Path, release: str) -> None:
    listed = Path("/etc/initramfs-tools/modules")
    wanted = listed.exists() and "nvidia" in listed.read_text().split()
    version = kernel.modinfo("nvidia", "version", release) if wanted else ""
    image.write_text(json.dumps({"blacklist": sorted(blacklist()), "nvidia": version}))


def lsinitramfs(words: list[str]) -> str | None:
    """List the graphics modules in an image."""
    parser = argparse.ArgumentParser(prog="lsinitramfs")
    parser.add_argument("image", type=Path)
    image = parser.parse_args(words).image
    if not image.exists():
        return f"cpio: {image}: No such file or directory"
    folder = f"usr/lib/modules/{image.name.removeprefix('initrd.img-')}"
    print(f"{folder}/kernel/drivers/gpu/drm/nouveau/nouveau.ko")
    if contents(image)["nvidia"]:
        print(f"{folder}/updates/dkms/nvidia.ko")
    return None


def update_initramfs(words: list[str]) -> int:
    """Record the blacklist for the next boot."""
    parser = argparse.ArgumentParser(prog="update-initramfs")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("-u", action="store_true")
    action.add_argument("-c", action="store_true")
    parser.add_argument("-k")
    parser.add_argument("-v", action="store_true")
    release = parser.parse_args(words).k
    for image in {initramfs(), *Path("/boot").glob("initrd.img-*")} if release == "all" else {initramfs(release)}:
        print(f"update-initramfs: Generating {image}")
        _make(image, image.name.removeprefix("initrd.img-"))
    return 0


def dracut(words: list[str]) -> str | None:
    """Record the blacklist for the next boot, on Enterprise Linux."""
    parser = argparse.ArgumentParser(prog="dracut")
    for flags in ("-f --force", "-v --verbose", "-q --quiet", "--regenerate-all"):
        parser.add_argument(*flags.split(), action="store_true")
    parser.add_argument("--kver")
    parser.add_argument("image", nargs="?", type=Path)
    parser.add_argument("release", nargs="?")
    args = parser.parse_args(words)
    release = args.kver or args.release or os.uname().release
    if not Path("/lib/modules", release).is_dir():
        return f"dracut: Cannot find module directory /lib/modules/{release}/"
    image = args.image or initramfs(release)
    if image.exists() and not args.force:
        return f"dracut: Will not override existing initramfs ({image}) without --force"
    _make(image, release)
    return None


def modprobe(words: list[str]) -> int:
    """Load or remove modules."""
    parser = argparse.ArgumentParser(prog="modprobe")
    for flags in ("-r --remove", "-a --all", "-q --quiet", "-n --dry-run", "-v --verbose", "-b --use-blacklist"):
        parser.add_argument(*flags.split(), action="store_true")
    parser.add_argument("names", nargs="+")
    args = parser.parse_args(words)
    try:
        for word in args.names if args.remove or args.all else args.names[:1]:
            name = word.replace("-", "_")
            if args.dry_run or (args.remove and not kernel.loaded(name)):
                kernel.require(name)
            elif os.geteuid():
                raise kernel.ModuleError(f"ERROR: could not insert '{name}': Operation not permitted")
            elif args.remove:
                kernel.unload(name)
            elif not (args.use_blacklist and name in blacklist()):
                kernel.load(name)
    except kernel.ModuleError as error:
        if not args.quiet:
            print(f"modprobe: {error}", file=sys.stderr)
        return 1
    return 0


def rmmod(words: list[str]) -> str | None:
    """Remove modules that are loaded and idle."""
    parser = argparse.ArgumentParser(prog="rmmod")
    parser.add_argument("names", nargs="+")
    for name in (word.replace("-", "_") for word in parser.parse_args(words).names):
        if not kernel.loaded(name):
            return f"rmmod: ERROR: Module {name} is not currently loaded"
        if kernel.users(name):
            return f"rmmod: ERROR: Module {name} is in use"
        kernel.unload(name)
    return None


def insmod(words: list[str]) -> str:
    """Refuse: no file may enter the shared kernel."""
    return f"insmod: ERROR: could not insert module {' '.join(words[:1])}: Operation not permitted"


def lsmod(_words: list[str]) -> int:
    """List the loaded modules."""
    print("Module                  Size  Used by")
    for name in sorted(path.parent.name for path in kernel.MODULES.glob("*/refcnt")):
        print(f"{name:<19} {16384:>8}  {kernel.users(name)} {','.join(kernel.dependants(name))}".rstrip())
    return 0
