"""How the supported operating systems differ."""

import re
from dataclasses import dataclass, replace

from ...model.errors import FleetError
from ...model.facts import OperatingSystem
from ...model.values import numbers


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
    codename: str = ""
    containerd: str = ""  # the least that its own repositories have, if they have any
    has_containerd_2: bool = True  # in Docker's repository for it
    first_cuda_branch: int = 0  # the oldest driver in NVIDIA's repository for it

    @property
    def is_rpm(self) -> bool:
        return self.manager != "apt"

    @property
    def cuda_repository(self) -> str:
        return self.family + self.release.replace(".", "")

    def _for_kernel(self, kernel: str, part: str) -> str:
        version, __, variant = kernel.partition("+")
        name = f"kernel-{variant}-{part}" if variant else f"kernel-{part}"
        return name + "=" + re.sub(r"\.(x86_64|aarch64)$", "", version)

    def headers(self, kernel: str) -> str:
        """Return the package for building on that kernel."""
        return self._for_kernel(kernel, "devel") if self.is_rpm else f"linux-headers-{kernel}"

    def package_with(self, module: str, kernel: str) -> str:
        """Return the package that has a module which a lean image of that kernel lacks. Debian's lack none."""
        if self.is_rpm:
            return self._for_kernel(kernel, "modules-extra" if module == "br_netfilter" else "modules")
        return f"linux-modules-extra-{kernel}" if self.family == "ubuntu" else ""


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
    codename="bookworm",
    containerd="1.6.20",
)
_UBUNTU = replace(
    _DEBIAN,
    family="ubuntu",
    driver_packages={
        "open": ("nvidia-headless-{}-server-open", "nvidia-utils-{}-server"),
        "proprietary": ("nvidia-headless-{}-server", "nvidia-utils-{}-server"),
    },
    driver_branch="",
    containerd="1.7.28",
)
_SHIM_KEY = ("/var/lib/shim-signed/mok/MOK.priv", "/var/lib/shim-signed/mok/MOK.der")
_OLD_UBUNTU = replace(_UBUNTU, dkms_key=_SHIM_KEY, has_containerd_2=False)
_NUMBERED_AS_THEIR_BASE = ("debian", "ubuntu", "rhel", "centos", "rocky", "almalinux")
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
        codename="trixie",
        containerd="1.7.24",
        first_cuda_branch=590,
        runtime_packages={"containerd": ("containerd",), "docker": ("docker.io", "docker-cli")},
    ),
    replace(_OLD_UBUNTU, release="18.04", codename="bionic", containerd="1.6.12"),
    replace(_OLD_UBUNTU, release="20.04", codename="focal", containerd="1.7.24"),
    replace(_UBUNTU, release="22.04", codename="jammy", dkms_key=_SHIM_KEY),
    replace(_UBUNTU, release="24.04", codename="noble"),
    replace(
        _UBUNTU,
        release="26.04",
        codename="resolute",
        cuda_key="60DF8A40",
        build_packages=(*_UBUNTU.build_packages, "zstd"),
        first_cuda_branch=590,
    ),
    replace(_EL, release="7", manager="yum", archived=True, has_containerd_2=False),
    replace(_EL, release="8", has_containerd_2=False),
    _EL,
    replace(_EL, release="10", cuda_key="CDF6BA43"),
)


def of(system: OperatingSystem) -> System:
    """Take a release that is not listed for the one before it, and one with no number for the newest."""
    family = next((name for name in ("ubuntu", "debian", "rhel") if name in system["family"]), None)
    if family is None:
        raise FleetError(
            f"This host runs {system['name']}, on which this release can't install packages.",
            "Use Debian, Ubuntu or Enterprise Linux, or install what is missing yourself: whatever works is adopted.",
        )
    releases = [each for each in ALL if each.family == family]
    own = system["family"][0] in _NUMBERED_AS_THEIR_BASE
    number = numbers(system["release"] if own else _base_release(system, family, releases))
    earlier = [each for each in releases if not number or numbers(each.release) <= number]
    return earlier[-1] if earlier else releases[0]


def _base_release(system: OperatingSystem, family: str, releases: list[System]) -> str:
    """A derivative's own number says nothing: Alibaba Cloud Linux 3 is Enterprise Linux 8."""
    found = [each.release for each in releases if each.codename and each.codename == system["base"]]
    if family == "rhel":
        found += re.findall(r"^[a-z]{2}(\d{1,2})$", system["base"])  # from PLATFORM_ID, such as el9 or al8
        # That came with release 8. Amazon Linux 2 is built on 7.
        found += re.findall(r"\.el(\d+)[._]", system["kernel"]) + ["7"] * (".amzn2." in system["kernel"])
    elif family == "debian":
        found += re.findall(r"^(\d+)\.", system["debian_version"])
    if not found:
        raise FleetError(
            f"This host runs {system['name']}, which does not say on which known release of {family} it is built, so "
            "packages can't be chosen for it.",
            "Install what is missing yourself: whatever works is adopted.",
        )
    return found[0]
