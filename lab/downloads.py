"""What the mirror serves to every lab, in upstream's layout: installers and apt repositories."""

import os
import shlex
import shutil
from functools import partial
from pathlib import Path

from lab import debian, layers, layout, programs, trust
from lab.apt_repo import publish
from lab.cache import cached
from lab.packages import containerd, driver, headers, kubernetes, toolkit
from lab.standins import cuda, payload
from lab.system import remove_tree, write

DRIVERS = ("580.178.04", "570.211.01", "470.256.02")
# Below /driver, this version's path belongs to the genuine file.
ONLY_AS_STANDIN = "550.163.01"


def driver_path(version: str) -> str:
    """Return an installer's path below the driver mirror."""
    return f"{version}/NVIDIA-Linux-x86_64-{version}.run"


def driver_installer(version: str) -> str:
    """Return the content of a stand-in installer."""
    return programs.forwarder("installer", version)


def cuda_installer(release: str) -> str:
    """Return the content of a stand-in CUDA runfile."""
    return programs.forwarder("cuda-installer", release)


def _recipe() -> list[Path]:
    sources = [layout.SOURCE / name for name in ("downloads.py", "apt_repo.py", "programs.py", "layout.py")]
    return [*sources, *programs.package_sources(), trust.keys() / "apt.asc"]


def _build(folder: Path) -> None:
    for version in DRIVERS:
        write(folder / "driver" / driver_path(version), driver_installer(version))
    for version in (*DRIVERS, ONLY_AS_STANDIN):
        write(folder / "driver-standin" / driver_path(version), driver_installer(version))
    publish(folder / "headers", headers.debs())
    publish(folder / "toolkit/stable/deb/amd64", [*toolkit.packages(), toolkit.nvidia_docker2()])
    write(folder / "toolkit/gpgkey", trust.public_key())
    _publish_kubernetes(layout.KUBERNETES, folder)
    # As upstream, a release that has ended keeps the expired copy of the key, and a newer one has it renewed.
    ended = folder / kubernetes.channel().replace("kubernetes", "kubernetes-ended") / "deb"
    shutil.copytree(folder / kubernetes.channel() / "deb", ended, copy_function=os.link)
    write(ended / "Release.key", (trust.keys() / "expired.asc").read_text())
    for mirror in ("kubernetes", "kubernetes-ended"):
        write(folder / mirror / "core:/stable:/v1.37/deb/Release.key", trust.public_key())


def _publish_kubernetes(release: str, folder: Path) -> None:
    repository = folder / kubernetes.channel(release) / "deb"
    publish(repository, kubernetes.packages(release, rpm=False))
    write(repository / "Release.key", trust.public_key())


def build() -> Path:
    """Return the folder that holds driver, driver-standin, headers, toolkit and kubernetes."""
    return cached("downloads", (*_recipe(), programs.kubernetes()), _build)


def build_kubernetes(release: str) -> Path:
    """Return the folder that holds an old release's packages."""
    inputs = (*_recipe(), programs.kubernetes(), programs.kubernetes(release))
    return cached(f"downloads-{release}", inputs, partial(_publish_kubernetes, release))


def _build_docker(folder: Path) -> None:
    publish(folder / "docker/linux/debian", [containerd.package(rpm=False)], "Origin: Docker", debian.SUITE)
    write(folder / "docker/linux/debian/gpg", trust.public_key())


def build_docker() -> Path:
    """Return the folder that holds docker."""
    return cached("downloads-docker", (*_recipe(), debian.runc(), debian.containerd_2()), _build_docker)


def _build_cuda(folder: Path) -> None:
    for release, (bundled, _) in cuda.RELEASES.items():
        write(folder / f"cuda/{release}/local_installers/cuda_{release}_{bundled}_linux.run", cuda_installer(release))
    libraries, commands = folder / "libraries", []
    libraries.mkdir()
    for name, source in payload.LIBRARIES.items():
        shutil.copy(layout.SOURCE / "standins" / source, libraries)
        commands.append(shlex.join(payload.compiler(f"{name}.so.1", source, name)))
    layers.use(libraries, "\n".join(["cd /mnt", *commands]))
    repository = folder / "cuda/repos/debian12/x86_64"
    publish(repository, driver.packages(libraries), "Origin: NVIDIA\nLabel: NVIDIA CUDA")
    write(repository / "3bf863cc.pub", trust.public_key())
    remove_tree(libraries)


def build_cuda() -> Path:
    """Return the folder that holds cuda. It is apart because it must wait for the hosts' compiler."""
    return cached("cuda", (*_recipe(), *programs.standin_sources(), debian.host_base()), _build_cuda)
