"""Debian trees: the root file system of every host, and unpacked programs for the images."""

import re
from pathlib import Path

from lab import layout, tools
from lab.cache import cached
from lab.system import run, write

SUITE = "bookworm"
HOST_PACKAGES = (
    "systemd,systemd-sysv,dbus,openssh-server,sudo,python3,python3-apt,iproute2,kmod,procps,ca-certificates,"
    "gcc,make,libc6-dev,dpkg-dev,patch,iptables,mount"
)
IMAGE_PACKAGES = "python3,python3-grpcio,iptables,busybox,debian-archive-keyring"
# Programs that would act on the shared kernel. Diverting them keeps an upgrade from bringing them back.
DIVERTED = ("modprobe", "rmmod", "insmod", "lsmod", "swapon", "swapoff")
UNPACKED = ("/usr/share/doc/*", "/usr/share/man/*", "/usr/share/locale/*", "/usr/share/info/*")


def mirror(label: str) -> str | None:
    """Return this machine's mirror of the archive with that label, if its apt has one."""
    for line in run("apt-get", "indextargets", "--format", "$(LABEL) $(REPO_URI)", check=False).splitlines():
        found, _, address = line.rpartition(" ")
        if found == label and address.startswith(("http://", "https://")):
            return address.rstrip("/")
    return None


def _sources(suite: str, *, security: bool = False) -> list[str]:
    """Return mmdebstrap's mirror arguments; with none it uses its default."""
    main, fixes = mirror("Debian"), mirror("Debian-Security")
    if not main:
        return []
    lines = [f"deb {main} {suite} main"]
    if security and fixes:
        lines.append(f"deb {fixes} {suite}-security main")
    return lines


def _bootstrap(suite: str, root: Path, sources: list[str], *options: str) -> None:
    # The mirror is this machine's, so its apt decides whether that may be a snapshot.
    snapshot = run("apt-config", "dump", "Acquire::Check-Valid-Until").strip().rstrip(";")
    options = (*options, f"--aptopt={snapshot}") if snapshot else options
    # In a mount namespace of its own, an interrupted build leaves nothing mounted.
    run("unshare", "--mount", "mmdebstrap", '--aptopt=Acquire::Languages "none"', *options, suite, root, *sources)


def _list_prefix(address: str) -> str:
    return address.partition("://")[2].rpartition("@")[2].replace("/", "_") + "_"


def _point_at_proxy(folder: Path) -> None:
    """Record the real mirrors for the proxy, and make the tree's sources and fetched lists name the proxy."""
    root = folder / "root"
    entries = re.findall(r"^deb (?:\[.*?\] )?(\S+?)/? (.+)$", (root / "etc/apt/sources.list").read_text(), re.M)
    upstreams = list(dict.fromkeys(address for address, _ in entries))
    proxied = {address: f"{layout.MIRROR}/debian/{number}" for number, address in enumerate(upstreams)}
    write(folder / "upstreams", "\n".join(upstreams) + "\n", 0o600)
    write(root / "etc/apt/sources.list", "".join(f"deb {proxied[address]} {rest}\n" for address, rest in entries))
    for address in upstreams:
        old, new = _list_prefix(address), _list_prefix(proxied[address])
        for path in (root / "var/lib/apt/lists").glob(f"{old}dists_*"):
            path.rename(path.with_name(new + path.name.removeprefix(old)))


def _build_host(folder: Path) -> None:
    root = folder / "root"
    folder.chmod(0o700)
    _bootstrap(
        SUITE,
        root,
        _sources(SUITE, security=True),
        "--variant=apt",
        f"--keyring={tools.DEBIAN_KEYRING}",
        f"--include={HOST_PACKAGES}",
        "--skip=cleanup/apt/lists",
        "--dpkgopt=force-unsafe-io",
        *(f"--dpkgopt=path-exclude={pattern}" for pattern in UNPACKED),
    )
    _point_at_proxy(folder)
    write(root / "etc/apt/apt.conf.d/90lab", 'APT::Install-Recommends "false";\n')
    depends = run("chroot", root, "apt-cache", "depends", "linux-headers-amd64")
    write(folder / "kernel", re.findall(r"Depends: linux-headers-(\S+)", depends)[0])
    for program in DIVERTED:
        run("chroot", root, "dpkg-divert", "--local", "--rename", f"/sbin/{program}")
    run("chroot", root, "useradd", "--create-home", "--shell=/bin/bash", "--password=*", layout.LOGIN)
    source = (layout.SOURCE / "standins/preload.c").read_text()
    compiler = ("env", "TMPDIR=/tmp", "gcc", "-shared", "-fPIC", "-O2", "-xc", "-")
    run("chroot", root, *compiler, "-o", "/usr/lib/liblab-preload.so", stdin=source)
    for host_key in (root / "etc/ssh").glob("ssh_host_*"):
        host_key.unlink()


def host_base() -> Path:
    """Return a folder with the hosts' tree (root), Debian's current kernel name and the mirrors (upstreams)."""
    inputs = (Path(__file__), layout.SOURCE / "standins/preload.c", layout.MIRROR, layout.LOGIN)
    return cached("host", inputs, _build_host)


def _unpacked(name: str, suite: str, packages: str, keyring: Path) -> Path:
    options = ("--variant=extract", f"--include={packages}", f"--keyring={keyring}")
    return cached(name, (suite, packages), lambda root: _bootstrap(suite, root, _sources(suite), *options))


def image_parts() -> Path:
    """Return an unpacked tree with Python, gRPC, iptables and BusyBox."""
    return _unpacked("parts", SUITE, IMAGE_PACKAGES, tools.DEBIAN_KEYRING)


def etcd() -> Path:
    """Return an unpacked tree with Debian 13's etcd, as Debian 12's is too old for Kubernetes."""
    # An older Ubuntu's copy of Debian's keyring doesn't know Debian 13.
    return _unpacked("etcd", "trixie", "etcd-server", image_parts() / tools.DEBIAN_KEYRING.relative_to("/"))


def containerd_2() -> Path:
    """Return an unpacked tree with Debian unstable's containerd, which runs on Debian 12."""
    return _unpacked("containerd", "sid", "containerd", image_parts() / tools.DEBIAN_KEYRING.relative_to("/"))


def runc() -> Path:
    """Return an unpacked tree with Debian 12's runc."""
    return _unpacked("runc", SUITE, "runc", tools.DEBIAN_KEYRING)
