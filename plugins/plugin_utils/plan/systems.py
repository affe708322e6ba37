"""How the supported operating systems differ."""

import re
from dataclasses import dataclass, replace

from ..errors import FleetError
from ..values import Data, numbers


@dataclass(frozen=True)
class System:
    family: str
    release: str
    manager: str
    build_packages: tuple[str, ...]
    runtime_packages: dict[str, tuple[str, ...]]
    cuda_key: str  # the signing key of NVIDIA's repository for it
    # The distribution's own driver, by module type. `{}` is the branch, which is `driver_branch` where there is one.
    driver_packages: dict[str, tuple[str, ...]]
    driver_branch: str = ""
    dkms_key: tuple[str, str] | None = None  # the only key and certificate with which its DKMS can sign
    archived: bool = False

    @property
    def is_rpm(self) -> bool:
        return self.manager != "apt"

    @property
    def cuda_repository(self) -> str:
        return self.family + self.release.replace(".", "")

    def headers(self, kernel: str) -> str:
        """Return the package for building on that kernel."""
        if not self.is_rpm:
            return f"linux-headers-{kernel}"
        version, __, variant = kernel.partition("+")
        name = f"kernel-{variant}-devel" if variant else "kernel-devel"
        return name + "=" + re.sub(r"\.(x86_64|aarch64)$", "", version)


_DEBIAN = System(
    "debian",
    "12",
    "apt",
    build_packages=("dkms", "gcc", "make", "libc6-dev", "kmod"),
    runtime_packages={"containerd": ("containerd",), "docker": ("docker.io",)},
    cuda_key="3bf863cc",
    driver_packages={
        "open": ("nvidia-open-kernel-dkms", "nvidia-smi", "libcuda1"),
        "proprietary": ("nvidia-kernel-dkms", "nvidia-smi", "libcuda1"),
    },
    driver_branch="535",
)
_UBUNTU = replace(
    _DEBIAN,
    family="ubuntu",
    driver_packages={
        "open": ("nvidia-headless-{}-server-open", "nvidia-utils-{}-server"),
        "proprietary": ("nvidia-headless-{}-server", "nvidia-utils-{}-server"),
    },
    driver_branch="",
)
_SHIM_KEY = ("/var/lib/shim-signed/mok/MOK.priv", "/var/lib/shim-signed/mok/MOK.der")
_EL = System(
    "rhel",
    "9",
    "dnf",
    build_packages=("dkms", "gcc", "make", "glibc-devel", "elfutils-libelf-devel", "kmod"),
    runtime_packages={"containerd": ("containerd.io",), "docker": ("docker-ce",)},
    cuda_key="D42D0685",
    driver_packages={},
)

# Oldest first in each family. Rocky, Alma and CentOS count as rhel.
ALL = (
    _DEBIAN,
    replace(
        _DEBIAN,
        release="13",
        cuda_key="8793F200",
        driver_branch="550",
        runtime_packages={"containerd": ("containerd",), "docker": ("docker.io", "docker-cli")},
    ),
    *(replace(_UBUNTU, release=release, dkms_key=_SHIM_KEY) for release in ("18.04", "20.04", "22.04")),
    replace(_UBUNTU, release="24.04"),
    replace(_UBUNTU, release="26.04", cuda_key="60DF8A40", build_packages=(*_UBUNTU.build_packages, "zstd")),
    replace(_EL, release="7", manager="yum", archived=True),
    replace(_EL, release="8"),
    _EL,
    replace(_EL, release="10", cuda_key="CDF6BA43"),
)


def of(system: Data) -> System:
    """Take a release that is not listed for the one before it, and one with no number for the newest."""
    family = next((name for name in ("ubuntu", "debian", "rhel") if name in system["family"]), None)
    if family is None:
        raise FleetError(
            f"This host runs {system['name']}, on which this release can't install packages.",
            "Use Debian, Ubuntu or Enterprise Linux, or install what is missing yourself: whatever works is adopted.",
        )
    releases = [each for each in ALL if each.family == family]
    number = numbers(system["release"])
    earlier = [each for each in releases if not number or numbers(each.release) <= number]
    return earlier[-1] if earlier else releases[0]
