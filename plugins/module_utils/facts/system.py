"""The operating system: identity, network, swap, kernel features and services."""

import os
import re
import socket

from .. import store
from ..machine import Facts, Machine

SYSCTLS = ("net.ipv4.ip_forward", "net.bridge.bridge-nf-call-iptables", "net.bridge.bridge-nf-call-ip6tables")

SERVICES = (
    "nvidia-persistenced",
    "nvidia-fabricmanager",
    "nvidia-imex",
    "gpufleet-dev-char",
    "gpufleet-layout",
    "display-manager",
    "firewalld",
)
# The files that the collection writes whole. None holds a secret.
_OWN_FILES = (
    "/etc/apt/preferences.d/gpufleet-*",
    "/etc/dkms/framework.conf.d/gpufleet.conf",
    "/etc/dkms/nvidia.conf",
    "/etc/ld.so.conf.d/*gpufleet*",
    "/etc/modprobe.d/gpufleet-*",
    "/etc/modules-load.d/gpufleet-*",
    "/etc/profile.d/gpufleet-*",
    "/etc/systemd/system/gpufleet-*.service",
    "/etc/systemd/system/nvidia-persistenced.service",
    "/etc/systemd/system/*.service.d/gpufleet-*",
    *store.SHAPES,
)
_SWAP_SERVICES = ("zramswap.service", "zram-config.service", "dphys-swapfile.service")
_SECURE_BOOT = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"


def system(machine: Machine) -> Facts:
    release = dict(re.findall(r"""^(\w+)=["']?(.*?)["']?(?:[ \t]+#.*|\s*)$""", machine.read("/etc/os-release"), re.M))
    uname = os.uname()
    return {
        "hostname": uname.nodename,
        "kernel": uname.release,
        "boot_id": machine.read("/proc/sys/kernel/random/boot_id").strip(),
        "machine": uname.machine,
        "name": release.get("PRETTY_NAME", "an unknown system"),
        "family": (release.get("ID", "") + " " + release.get("ID_LIKE", "")).split(),
        "release": release.get("VERSION_ID", ""),
        # What a derivative says of the release that it is built on.
        "base": release.get("UBUNTU_CODENAME")
        or release.get("DEBIAN_CODENAME")
        or release.get("PLATFORM_ID", "").partition(":")[2]
        or release.get("VERSION_CODENAME", ""),
        "debian_version": machine.read("/etc/debian_version").strip(),
        "memory_settings": _memory_settings(machine, uname.release),
        "selinux_enforcing": machine.run(["getenforce"]).out.strip() == "Enforcing",
        "cgroup_version": 2 if machine.exists("/sys/fs/cgroup/cgroup.controllers") else 1,
        # An EFI variable is four bytes of attributes, then its value.
        "signed_modules_only": machine.read(_SECURE_BOOT)[4:] == "\x01"
        or machine.read("/sys/module/module/parameters/sig_enforce").strip() == "Y",
        "sysctls": {name: machine.read("/proc/sys/" + name.replace(".", "/")).strip() for name in SYSCTLS},
        # Asked by effect, because a module that is built into the kernel is in no list of modules.
        "modules": {
            "overlay": "overlay" in machine.read("/proc/filesystems").split(),
            "br_netfilter": machine.exists("/proc/sys/net/bridge"),
        },
    }


def _memory_settings(machine: Machine, kernel: str) -> Facts:
    """Return what is in force for two kernel parameters that matter where a card's memory joins the system's."""
    given = re.findall(r"(?:^|\s)init[_-]on[_-]alloc=(\w+)", machine.read("/proc/cmdline"))
    by_default = "CONFIG_INIT_ON_ALLOC_DEFAULT_ON=y" in machine.read("/boot/config-" + kernel)
    zeroes = given[-1].lower() not in ("0", "n", "no", "off") if given else by_default
    return {
        "init_on_alloc": str(int(zeroes)),
        "memhp_default_state": machine.read("/sys/devices/system/memory/auto_online_blocks").strip(),
    }


def network(machine: Machine, route_to: str) -> Facts:
    listing = machine.run(["ip", "-o", "address", "show", "scope", "global"]).out
    addresses = [
        {"interface": interface, "address": address}
        for interface, address in re.findall(r"^\d+: (\S+)\s+inet6? ([0-9a-f.:]+)", listing, re.M)
    ]
    default = re.search(r"\bdev (\S+)", machine.run(["ip", "-4", "route", "show", "default"]).out)
    return {
        "addresses": addresses,
        "default_interface": default.group(1) if default else "",
        "route_source": _route_source(route_to) if route_to else "",
    }


def _route_source(host: str) -> str:
    """Return the address that this host would use towards `host`. Connecting a UDP socket sends nothing."""
    try:
        family, kind, *__, address = socket.getaddrinfo(host, 443, type=socket.SOCK_DGRAM)[0]
        with socket.socket(family, kind) as probe:
            probe.connect(address)
            return str(probe.getsockname()[0])
    except OSError:
        return ""


def swap(machine: Machine) -> Facts:
    fstab = [line.split() for line in machine.read("/etc/fstab").splitlines() if not line.lstrip().startswith("#")]
    listing = machine.run(["systemctl", "list-unit-files", "--no-legend", "*.swap", "swap.target", *_SWAP_SERVICES])
    return {
        "active": [line.split()[0] for line in machine.read("/proc/swaps").splitlines()[1:] if line.strip()],
        "fstab": [f[0] for f in fstab if f[2:3] == ["swap"] and "noauto" not in "".join(f[3:4]).split(",")],
        "units": dict(re.findall(r"^(\S+)\s+(\S+)", listing.out, re.M)),
    }


def firewall(machine: Machine) -> Facts:
    """Read firewalld's zones. Its client is slow, so call this only where the answer is needed."""
    listing = machine.run(["firewall-cmd", "--get-active-zones"]).out
    zones = re.findall(r"^(\S+).*\n\s+interfaces: (.*)", listing, re.M)
    return {
        "default": machine.run(["firewall-cmd", "--get-default-zone"]).out.strip(),
        "interfaces": {interface: zone for zone, interfaces in zones for interface in interfaces.split()},
    }


def services(machine: Machine) -> Facts:
    # `systemctl show` goes on saying "disabled" of a unit that was enabled without a daemon-reload.
    listing = machine.run(["systemctl", "list-unit-files", "--no-legend", *(name + ".service" for name in SERVICES)])
    modes = dict(re.findall(r"^(\S+)\.service\s+(\S+)", listing.out, re.M))
    found = {}
    for name in SERVICES:
        unit = machine.unit(name + ".service") if name in modes else {}
        found[name] = {
            "id": unit.get("Id", ""),
            "mode": modes.get(name, ""),
            "active": unit.get("ActiveState") == "active",
        }
    return found


def own_files(machine: Machine) -> Facts:
    return {path: machine.read(path) for pattern in _OWN_FILES for path in machine.glob(pattern)}
