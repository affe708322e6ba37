"""A host's first process: does what firmware, kernel and initramfs would, then becomes systemd."""

import json
import os
import subprocess
import uuid
from contextlib import suppress
from pathlib import Path

from lab.standins import drm, infiniband, kernel, kmod, selinux, shield, sickness, signing, swap


def _output(*command: str, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def _network() -> None:
    """Set up the network namespace, wiping what the last boot left in it."""
    for interface in json.loads(_output("ip", "-json", "link")):
        if interface["ifname"] not in ("lo", "eth0"):
            # A veth goes with its peer, and a tunnel's fallback device can't go at all.
            subprocess.run(["ip", "link", "delete", interface["ifname"]], stderr=subprocess.DEVNULL, check=False)
    tables = [line for line in _output("iptables-save").splitlines() if line.startswith("*")]
    _output("iptables-restore", stdin="".join(f"{table}\nCOMMIT\n" for table in tables))
    Path("/proc/sys/net/ipv4/ip_forward").write_text("0")
    profile = kernel.profile()
    commands = (
        "link set lo up",
        "link set eth0 down",
        f"address replace {profile['address']} dev eth0",
        "link set eth0 up",
        f"route replace default via {profile['gateway']}",
    )
    _output("ip", "-batch", "-", stdin="\n".join(commands) + "\n")


def _pci() -> None:
    shield.blank(kernel.PCI if kernel.PCI.exists() else kernel.PCI.parent)
    functions = {"0000:00:00.0": ("0x8086", "0x2020", "0x060000"), "0000:03:00.0": ("0x1a03", "0x2000", "0x030000")}
    for card in kernel.profile()["cards"]:
        functions[card["slot"]] = ("0x10de", card["device"], card.get("class", "0x030200"))
        if kernel.has_fault("audio-function"):
            functions[card["slot"][:-1] + "1"] = ("0x10de", "0x1aef", "0x040300")
    for slot in kernel.profile()["switches"]:
        functions[slot] = ("0x10de", "0x1af1", "0x068000")
    for slot, values in functions.items():
        folder = kernel.PCI / "devices" / slot
        folder.mkdir(parents=True)
        for name, value in zip(("vendor", "device", "class"), values, strict=True):
            (folder / name).write_text(value + "\n")


def _modules() -> None:
    # nouveau and nova are in the initramfs, which obeys only the blacklist that it was made with.
    early = kmod.contents(kmod.initramfs())
    banned = set(early["blacklist"]) & kmod.blacklist()
    names = [name for name, (fault, _) in kernel.RIVALS.items() if kernel.has_fault(fault) and name not in banned]
    names += {"nvidia"} - kmod.blacklist()
    for path in sorted(Path("/etc/modules-load.d").glob("*.conf")):
        with suppress(FileNotFoundError):
            names += [line.strip() for line in path.read_text().splitlines() if line[:1].isalnum()]
    for name in names:
        with suppress(kernel.ModuleError):
            kernel.load(name.replace("-", "_"), early["nvidia"])


def main(_words: list[str]) -> None:
    """Boot."""
    shield.raise_shield()
    shield.cover(Path("/proc/sys/kernel/random/boot_id"), f"{uuid.uuid4()}\n")
    shield.cover(Path("/proc/sys/kernel/osrelease"), os.uname().release + "\n")
    for path in (swap.SWAPS, Path("/proc/modules")):
        if path.exists():
            shield.cover(path, "")
    swap.show(swap.at_boot(Path("/etc")))
    shield.blank(kernel.MODULES)
    shield.blank(kernel.PROC_DRIVER.parent)
    if signing.FIRMWARE.exists():
        shield.blank(signing.FIRMWARE)
    if kernel.has_fault("secure-boot"):
        signing.enable()
    selinux.start()
    sickness.cure(sickness.CURED_BY_BOOT)
    _pci()
    drm.bind()
    infiniband.attach(kernel.profile()["adapters"])
    _modules()
    _network()
    shield.mount("--make-rshared", "/")
    os.execv("/sbin/init", ["/sbin/init"])
