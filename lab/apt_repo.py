"""Building .deb files and signed flat repositories."""

import hashlib
import tempfile
from email.utils import formatdate
from pathlib import Path

from lab import trust
from lab.packages import Package
from lab.system import run, write


def _build(package: Package, folder: Path) -> str:
    """Write the .deb into folder and return its entry for the index."""
    relations = {"Depends": package.depends, "Provides": package.provides, "Conflicts": package.conflicts}
    control = (
        f"Package: {package.name}\nVersion: {package.version}\nArchitecture: amd64\n"
        "Maintainer: gpufleet lab <lab@lab.test>\n"
        + "".join(f"{name}: {value}\n" for name, value in relations.items() if value)
        + f"Description: {package.name} for the gpufleet lab\n"
    )
    deb = folder / f"{package.name}_{package.version}_amd64.deb"
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        root = Path(temporary)
        root.chmod(0o755)
        write(root / "DEBIAN/control", control)
        for name, script in {"postinst": package.postinst, "prerm": package.prerm, "postrm": package.postrm}.items():
            if script:
                write(root / "DEBIAN" / name, f"#!/bin/sh -e\n{script}\n", 0o755)
        if settings := [name for name in package.files if name.startswith("etc/")]:
            write(root / "DEBIAN/conffiles", "".join(f"/{name}\n" for name in settings))
        package.unpack(root)
        # Uncompressed: the link to the hosts is fast and cores are few. Unchecked: a kernel's name may hold a "_".
        run("dpkg-deb", "--root-owner-group", "-Znone", "--nocheck", "--build", root, deb)
    digest = hashlib.sha256(deb.read_bytes()).hexdigest()
    return f"{control}Filename: ./{deb.name}\nSize: {deb.stat().st_size}\nSHA256: {digest}\n"


def publish(folder: Path, packages: list[Package], origin: str = "Origin: gpufleet-lab", suite: str = "") -> None:
    """Make folder a signed repository of the packages: a flat one, or one with that suite and the component stable."""
    folder.mkdir(parents=True)
    index = "\n".join(_build(package, folder) for package in packages)
    name = "stable/binary-amd64/Packages" if suite else "Packages"
    if suite:
        folder, origin = folder / "dists" / suite, f"{origin}\nSuite: {suite}\nComponents: stable"
    write(folder / name, index)
    release = (
        f"{origin}\nDate: {formatdate(usegmt=True)}\nArchitectures: amd64\n"
        f"SHA256:\n {hashlib.sha256(index.encode()).hexdigest()} {len(index)} {name}\n"
    )
    write(folder / "Release", release)
    write(folder / "InRelease", trust.clearsign(release))
