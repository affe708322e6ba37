"""A folder that stands for a host's root, with shell scripts as its only programs."""

import shlex
import shutil

from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import Machine


class FakeRoot:
    def __init__(self, folder):
        self.root = folder
        for name in ("bin", "run"):
            (folder / name).mkdir()
        for name in ("cat", "sleep"):
            (folder / "bin" / name).symlink_to(shutil.which(name))
        self.machine = Machine(str(folder), str(folder / "bin"))

    def path(self, name):
        path = self.root / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name, content):
        self.path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.path(name)

    def program(self, name, script="", prints=""):
        """The script runs in the root, after its arguments are noted for `calls`."""
        start = (
            f'#!/bin/sh\ncd {shlex.quote(str(self.root))}\necho "{name} $*" >> calls\nprintf %s {shlex.quote(prints)}'
        )
        self.write(f"/bin/{name}", f"{start}\n{script}\n").chmod(0o755)

    def calls(self):
        return self.machine.read("/calls").splitlines()

    def pci(self, slot, device, kind="0x030200", vendor="0x10de", driver=None):
        folder = f"/sys/bus/pci/devices/0000:{slot}:00.0"
        for name, value in (("vendor", vendor), ("device", f"0x{device}"), ("class", kind)):
            self.write(f"{folder}/{name}", value + "\n")
        if driver:
            self.path(f"{folder}/driver").symlink_to(f"../../drivers/{driver}")
