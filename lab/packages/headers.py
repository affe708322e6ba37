"""Kernel headers, with just the files that DKMS and the installer look for."""

from lab import layout, programs
from lab.packages import Files, Package


def _code(release: str) -> int:
    major, minor = map(int, release.split(".")[:2])
    return major * 100 + minor


def config(release: str) -> str:
    """Return a kernel's configuration. Kernels before 5.8 don't record their compiler."""
    text = 'CONFIG_MODULES=y\nCONFIG_MODULE_SIG=y\nCONFIG_MODULE_SIG_HASH="sha256"\n'
    compiler = (
        "gcc (GCC) 11.5.0 20240719 (Red Hat 11.5.0-5)" if ".el" in release else "gcc-12 (Debian 12.2.0-14) 12.2.0"
    )
    return text + (f'CONFIG_CC_VERSION_TEXT="{compiler}"\n' if _code(release) >= 508 else "")


def tree(folder: str, release: str) -> Files:
    """Return one kernel's headers."""
    return {
        f"{folder}/Makefile": "",
        f"{folder}/.config": config(release),
        f"{folder}/include/generated/utsrelease.h": f'#define UTS_RELEASE "{release}"\n',
        f"{folder}/scripts/sign-file": programs.launcher("signing", "sign_file"),
    }


def _deb(release: str, version: str) -> Package:
    name = f"linux-headers-{release}"
    files = tree(f"usr/src/{name}", release)
    return Package(name, version, "gcc, make", files, {f"lib/modules/{release}/build": f"/usr/src/{name}"})


def debs() -> list[Package]:
    """Return the headers of the apt hosts' kernels."""
    current = _deb(layout.KERNEL, "6.1.0-1")
    meta = Package("linux-headers-lab", current.version, f"{current.name} (= {current.version})")
    return [current, meta, _deb(layout.OLD_KERNEL, "3.10.0-1160")]
