"""What sets one host's disk apart from the shared Debian tree."""

import json
import uuid
from pathlib import Path

from lab import access, debian, hosts, layout, programs, trust
from lab.hosts import Host
from lab.packages import headers
from lab.standins import clamp, infiniband, signing
from lab.system import link, run, write

# These would act on the shared kernel or its devices, or spend the few cores on upkeep.
MASKED = (
    "systemd-binfmt.service proc-sys-fs-binfmt_misc.automount proc-sys-fs-binfmt_misc.mount systemd-udevd.service "
    "systemd-udev-trigger.service systemd-modules-load.service systemd-pstore.service systemd-random-seed.service "
    "systemd-remount-fs.service systemd-timesyncd.service systemd-journald-audit.socket systemd-firstboot.service "
    "sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount sys-fs-fuse-connections.mount "
    "dev-hugepages.mount getty.target getty@.service console-getty.service modprobe@.service "
    "kmod-static-nodes.service timers.target e2scrub_reap.service"
)
PROGRAMS = {
    **{f"usr/sbin/{name}": ("kmod", name) for name in ("modprobe", "rmmod", "insmod", "lsmod")},
    "usr/bin/lsmod": ("kmod", "lsmod"),
    "usr/local/bin/dmesg": ("smi_health", "dmesg"),
    "usr/sbin/swapon": ("swap", "swapon"),
    "usr/sbin/swapoff": ("swap", "swapoff"),
    f"{layout.STANDINS}/boot": ("boot", "main"),
    f"{layout.STANDINS}/installer": ("installer", "main"),
    f"{layout.STANDINS}/cuda-installer": ("cuda", "main"),
    f"{layout.STANDINS}/cuda-driver": ("cuda_calls", "main"),
    f"{layout.STANDINS}/fabric-manager": ("daemons", "fabric_manager"),
    f"{layout.STANDINS}/nvidia-persistenced": ("daemons", "persistenced"),
    f"{layout.STANDINS}/refcount": ("kernel", "keep_counting"),
    f"{layout.STANDINS}/nvidia-smi": ("smi", "main"),
    f"{layout.STANDINS}/nvidia-uninstall": ("installer", "uninstall"),
}
REFCOUNT_UNIT = f"""\
[Unit]
Description=Use count of the simulated nvidia module

[Service]
ExecStart=/{layout.STANDINS}/refcount
"""
SWAP_UNIT = "[Swap]\nWhat=/var/swap2\n\n[Install]\nWantedBy=swap.target\n"
GDM_UNIT = """\
[Unit]
Description=GNOME Display Manager

[Service]
ExecStart=/usr/lib/xorg/Xorg :0
Restart=always

[Install]
Alias=display-manager.service
"""


def _identity(host: Host, root: Path) -> None:
    release = (debian.host_base() / "kernel").read_text() if host.kernel == "debian" else host.kernel
    profile = {
        "address": f"{host.address}/24",
        "gateway": layout.GATEWAY,
        "cards": host.cards,
        "switches": host.switches,
        "others": host.others,
        "adapters": host.adapters,
    }
    write(root / "etc/lab/profile.json", json.dumps(profile, indent=2))
    write(root / "etc/lab/faults", "".join(f"{fault}\n" for fault in host.faults))
    write(root / "etc/lab/release", release)
    write(root / "etc/ld.so.preload", "/usr/lib/liblab-preload.so\n")
    write(root / f"boot/vmlinuz-{release}", "")
    write(root / f"boot/config-{release}", headers.config(release))
    for name in ("modules.order", "modules.builtin", "modules.builtin.modinfo"):
        write(root / "usr/lib/modules" / release / name, "")
    write(root / "etc/machine-id", uuid.uuid4().hex + "\n")
    write(root / "etc/hostname", host.hostname + "\n")
    names = "".join(f"{other.address} {other.hostname} {other.name}\n" for other in hosts.declared().values())
    write(root / "etc/hosts", "127.0.0.1 localhost\n" + names)
    write(root / "etc/resolv.conf", f"nameserver {layout.CONTROLLER}\noptions timeout:1 attempts:1\n")


def _trust(root: Path) -> None:
    write(root / "etc/ssh" / access.HOST_KEY.name, access.HOST_KEY.read_text(), 0o600)
    write(root / "etc/ssh/authorized" / layout.LOGIN, access.CLIENT_KEY.with_suffix(".pub").read_text())
    write(
        root / "etc/ssh/sshd_config.d/lab.conf",
        f"HostKey /etc/ssh/{access.HOST_KEY.name}\nAuthorizedKeysFile /etc/ssh/authorized/%u\n"
        "PasswordAuthentication no\n",
    )
    write(root / "etc/sudoers.d/lab", f"{layout.LOGIN} ALL=(ALL:ALL) NOPASSWD: ALL\n", 0o440)
    authority = (trust.keys() / "ca.crt").read_text()
    write(root / "usr/local/share/ca-certificates/lab.crt", authority)
    bundle = root / "etc/ssl/certs/ca-certificates.crt"
    write(bundle, bundle.read_text() + authority)


def _debian(root: Path) -> None:
    write(root / "usr/sbin/update-initramfs", programs.launcher("kmod", "update_initramfs"), 0o755)
    write(root / "usr/bin/lsinitramfs", programs.launcher("kmod", "lsinitramfs"), 0o755)
    write(root / "usr/share/keyrings/lab.asc", trust.public_key())
    source = f"deb [signed-by=/usr/share/keyrings/lab.asc] {layout.MIRROR}/headers /\n"
    write(root / "etc/apt/sources.list.d/lab.list", source)


def _faults(host: Host, root: Path) -> None:
    units = root / "etc/systemd/system"
    if "swap" in host.faults:
        write(root / "etc/fstab", "/swapfile none swap sw 0 0\n")
        write(units / "var-swap2.swap", SWAP_UNIT)
        link(units / "swap.target.wants/var-swap2.swap", "/etc/systemd/system/var-swap2.swap")
    if "display" in host.faults:
        write(root / "usr/lib/xorg/Xorg", programs.launcher("daemons", "xorg"), 0o755)
        write(root / "usr/lib/systemd/system/gdm.service", GDM_UNIT)
        link(units / "display-manager.service", "/lib/systemd/system/gdm.service")
    if "secure-boot" in host.faults:
        (root / signing.ENROLLED.relative_to("/")).mkdir()
        if host.system != "rocky":
            run("chroot", root, "dpkg-divert", "--local", "--no-rename", "/usr/bin/mokutil")
        write(root / "usr/bin/mokutil", programs.launcher("signing", "mokutil"), 0o755)


def fit_for_dockershim(root: Path) -> None:
    """Put a wrapper ahead of runc, without which Docker can start neither a pod's sandbox nor a privileged pod."""
    write(root / layout.STANDINS / "clamp", programs.launcher("clamp"), 0o755)
    write(root / "usr/local/sbin/runc", clamp.WRAPPER.format(program=f"/{layout.STANDINS}/clamp"), 0o755)


def _adapters(host: Host, root: Path) -> None:
    gcc, folder = ("chroot", root, "env", "TMPDIR=/tmp", "gcc"), f"usr/lib/modules/{host.kernel}/kernel"
    (root / folder).mkdir(exist_ok=True)
    for name in infiniband.MODULES:  # for modinfo to find
        code = 'const char about[] __attribute__((section(".modinfo"))) = "license=GPL";'
        run(*gcc, "-c", "-xc", "-", "-o", f"/{folder}/{name}.ko", stdin=code)
    run("chroot", root, "depmod", host.kernel)
    write(root / layout.STANDINS / "memlock", programs.launcher("infiniband", "memlock"), 0o755)
    drop_in = f"[Service]\nExecStartPost=/{layout.STANDINS}/memlock $MAINPID\n"
    write(root / "usr/lib/systemd/system/containerd.service.d/lab.conf", drop_in)
    source = f"/{layout.STANDINS}/lab/standins/memlock.c"
    run(*gcc, "-shared", "-fPIC", "-o", infiniband.LIBRARY, source)


def personalise(host: Host, root: Path) -> None:
    """Turn a copy of the Debian tree into this host."""
    _identity(host, root)
    _trust(root)
    if host.system != "rocky":
        _debian(root)
    programs.add_standins(root)
    for path, (module, function) in PROGRAMS.items():
        write(root / path, programs.launcher(module, function), 0o755)
    units = root / "etc/systemd/system"
    for unit in MASKED.split():
        link(units / unit, "/dev/null")
    write(units / "lab-refcount.service", REFCOUNT_UNIT)
    link(units / "multi-user.target.wants/lab-refcount.service", "../lab-refcount.service")
    write(root / "etc/systemd/system.conf.d/lab.conf", "[Manager]\nDefaultTimeoutStopSec=5s\n")
    write(root / "etc/systemd/journald.conf.d/lab.conf", "[Journal]\nReadKMsg=no\nAudit=\nSystemMaxUse=200M\n")
    _faults(host, root)
    if host.adapters:
        _adapters(host, root)
