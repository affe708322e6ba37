"""What Rocky Linux 9 and EPEL offer. The programs in them are Debian's."""

from pathlib import Path

from lab import layout
from lab.packages import Files, Package, headers

NEWER_KERNEL = "5.14.0-611.5.1.el9_7.x86_64"
# What the packages here bring, and a bare host therefore lacks.
OPTIONAL = ("usr/bin/gcc", "usr/bin/cc", "usr/bin/make", "usr/sbin/tc")
KMOD = Package("kmod", "28-10.el9")


def _version(release: str) -> str:
    return release.removesuffix(".x86_64")


def kernel_core(release: str) -> Package:
    """Return a kernel, which owns the link to its headers."""
    folder = f"usr/lib/modules/{release}"
    return Package(
        "kernel-core",
        _version(release),
        files={
            f"boot/vmlinuz-{release}": "",
            f"boot/config-{release}": headers.config(release),
            **{f"{folder}/modules.{name}": "" for name in ("order", "builtin", "builtin.modinfo")},
        },
        links={f"{folder}/build": f"/usr/src/kernels/{release}"},
        provides=f"installonlypkg(kernel), kernel-uname-r (= {release})",
    )


def _kernel(release: str) -> list[Package]:
    version = _version(release)
    return [
        kernel_core(release),
        Package(
            "kernel-devel",
            version,
            "gcc, make, elfutils-libelf-devel",
            headers.tree(f"usr/src/kernels/{release}", release),
            provides=f"installonlypkg(kernel), kernel-devel-uname-r (= {release})",
        ),
        Package("kernel-devel-matched", version, f"kernel-core (= {version}), kernel-devel (= {version})"),
        Package("kernel-headers", version),
    ]


def installed() -> list[Package]:
    """Return what a bare host's rpm database lists."""
    versions = {
        "ca-certificates": "2024.2.69-91.el9",
        "dnf": "4.14.0-25.el9",
        "dracut": "057-87.el9",
        "firewalld": "1.3.3-1.el9",
        "iproute": "6.1.0-1.el9",
        "libseccomp": "2.5.4-1.el9",
        "libselinux-utils": "3.4-1.el9",
        "openssl": "3.0.7-1.el9",
        "python3": "3.11.2-1.el9",
        "rpm": "4.18.0-1.el9",
        "systemd": "252-51.el9",
        "tar": "1.34-7.el9",
        "util-linux": "2.38.1-1.el9",
    }
    return [
        Package("rocky-release", "9.6-1.1.el9", provides="system-release, system-release(releasever) (= 9)"),
        Package("bash", "5.2.15-1.el9", provides="/bin/sh"),
        Package("iptables-nft", "1.8.9-1.el9", provides="iptables (= 1.8.9)"),
        KMOD,
        kernel_core(layout.EL_KERNEL),
        *(Package(name, version) for name, version in versions.items()),
    ]


def base(debian: Path) -> list[Package]:
    """Return the distribution's packages, given the hosts' Debian tree."""
    return [
        Package("gcc", "11.5.0-5.el9", "glibc-devel, make", links={"usr/bin/gcc": "gcc-12", "usr/bin/cc": "gcc"}),
        Package("make", "4.3-8.el9", files={"usr/bin/make": debian / "usr/bin/make"}),
        Package("iproute-tc", "6.1.0-1.el9", "iproute", {"usr/sbin/tc": debian / "usr/sbin/tc"}),
        Package("glibc-devel", "2.34-168.el9", "kernel-headers"),
        Package("elfutils-libelf-devel", "0.192-6.el9"),
        Package("container-selinux", "2.235.0-2.el9"),
        KMOD,
        *_kernel(NEWER_KERNEL),
    ]


def vault() -> list[Package]:
    """Return what has left the distribution's own repository: the packages of the kernel that a host runs."""
    return _kernel(layout.EL_KERNEL)


def dkms(parts: Path) -> Package:
    """Return DKMS. Like EPEL's, it wants kernel-devel-matched, whose newest version brings a newer kernel."""
    names = ("usr/sbin/dkms", "usr/lib/dkms/dkms_autoinstaller", "etc/dkms/framework.conf")
    files: Files = {name: (parts / name).read_text() for name in names}
    return Package(
        "dkms",
        "3.0.10-1.el9",
        "gcc, make, kmod, elfutils-libelf-devel, (kernel-devel-matched if kernel-core)",
        files,
        postinst="mkdir -p /var/lib/dkms /etc/dkms/framework.conf.d",
    )
