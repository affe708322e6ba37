"""A likeness of Rocky Linux 9: Debian's dnf, rpm and firewalld, and the repositories that it uses."""

from pathlib import Path

from lab import debian, layers, layout, programs, rpm_repo, trust
from lab.cache import cached
from lab.packages import containerd, enterprise, kubernetes, toolkit
from lab.system import link, write

TOOLS = """\
apt-get update
apt-get install --yes --no-install-recommends dnf rpm createrepo-c gpg gpg-agent firewalld nftables
cd /mnt
apt-get download dkms
for deb in *.deb; do dpkg -x "$deb" parts; rm "$deb"; done
apt-get clean
mkdir -p /etc/rpm
echo '%_dbpath /var/lib/rpm' > /etc/rpm/macros
"""
DISGUISE = f"""\
rpm --install --justdb --nodeps --nosignature /mnt/installed/*.rpm
systemctl enable firewalld
cd /
rm -r {" ".join(enterprise.OPTIONAL)} usr/bin/apt* usr/bin/dpkg* usr/sbin/dpkg* etc/apt etc/debian_version
rm -r var/lib/apt var/lib/dpkg var/cache/apt
"""
OS_RELEASE = """\
NAME="Rocky Linux"
VERSION="9.6 (Blue Onyx)"
ID="rocky"
ID_LIKE="rhel centos fedora"
VERSION_ID="9.6"
PLATFORM_ID="platform:el9"
PRETTY_NAME="Rocky Linux 9.6 (Blue Onyx)"
"""
KEY = "etc/pki/rpm-gpg/RPM-GPG-KEY-Rocky-9"
BASEOS = f"""\
[baseos]
name=Rocky Linux $releasever - BaseOS
baseurl={layout.MIRROR}/rocky/$releasever/BaseOS/$basearch/os/
gpgcheck=1
gpgkey=file:///{KEY}
"""
DNF = (
    "[main]\ngpgcheck=1\ninstallonly_limit=3\nclean_requirements_on_remove=True\nbest=True\nskip_if_unavailable=False\n"
)
PROGRAMS = {
    "usr/bin/dracut": ("kmod", "dracut"),
    "usr/sbin/getenforce": ("selinux", "getenforce"),
    "usr/sbin/setenforce": ("selinux", "setenforce"),
}


def _tools() -> Path:
    return cached("rpm-tools", (TOOLS, debian.host_base()), lambda folder: layers.build(folder, TOOLS))


def _recipe() -> list[Path]:
    sources = [layout.SOURCE / name for name in ("rpm_repo.py", "programs.py", "layout.py")]
    return [Path(__file__), *sources, *programs.package_sources(), trust.keys() / "apt.asc", _tools()]


def _build_repositories(folder: Path) -> None:
    parts, nvidia = _tools() / "parts", "toolkit/stable/rpm/x86_64"
    contents = {
        "rocky/9/BaseOS/x86_64/os": enterprise.base(debian.host_base() / "root"),
        "rocky-vault/9.6/AppStream/x86_64/os": enterprise.vault(),
        "epel/9/Everything/x86_64": [enterprise.dkms(parts)],
        "docker/linux/centos/9/x86_64/stable": [containerd.package(rpm=True)],
        f"{kubernetes.channel()}/rpm": kubernetes.packages(rpm=True),
        nvidia: toolkit.packages(),
    }
    rpm_repo.publish(folder, contents, nvidia, _tools())
    keys = ("epel/RPM-GPG-KEY-EPEL-9", "docker/linux/centos/gpg", f"{kubernetes.channel()}/rpm/repodata/repomd.xml.key")
    for path in keys:
        write(folder / path, trust.public_key())


def repositories() -> Path:
    """Return the folder with every rpm repository, as the mirror serves it."""
    return cached("rpms", (*_recipe(), programs.kubernetes(), debian.containerd_2()), _build_repositories)


def _build_disguise(folder: Path) -> None:
    rpm_repo.publish(folder, {"installed": enterprise.installed()}, "installed", _tools())
    layers.build(folder, DISGUISE, [_tools()])
    root = folder / "root"
    files = {
        "usr/lib/os-release": OS_RELEASE,
        "etc/rocky-release": "Rocky Linux release 9.6 (Blue Onyx)\n",
        "etc/yum.repos.d/rocky.repo": BASEOS,
        "etc/dnf/dnf.conf": DNF,
        KEY: trust.public_key(),
        "etc/selinux/config": "SELINUX=enforcing\nSELINUXTYPE=targeted\n",
        "usr/lib/systemd/system-preset/99-default-disable.preset": "disable *\n",
        f"boot/initramfs-{layout.EL_KERNEL}.img": "",
    }
    for path, text in files.items():
        write(root / path, text)
    for name in ("redhat-release", "system-release"):
        link(root / "etc" / name, "rocky-release")
    link(root / "usr/bin/yum", "dnf")
    enterprise.kernel_core(layout.EL_KERNEL).unpack(root)
    for path, (module, function) in PROGRAMS.items():
        write(root / path, programs.launcher(module, function), 0o755)


def stack() -> list[Path]:
    """Return the system's layers, topmost first."""
    return [cached("rocky", _recipe(), _build_disguise), _tools()]
