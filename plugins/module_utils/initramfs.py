"""Rebuilds a kernel's initramfs, with initramfs-tools or dracut."""

import contextlib
import os
import re
from typing import List

from .machine import Machine

# For each tool, how it rebuilds a kernel's image and how that is listed.
_COMMANDS = {
    "update-initramfs": (["update-initramfs", "-u", "-k", "{}"], ["lsinitramfs", "/boot/initrd.img-{}"]),
    "dracut": (["dracut", "--force", "--kver", "{}"], ["lsinitrd", "--kver", "{}"]),
}
TOOLS = tuple(_COMMANDS)

_DRIVER = re.compile(r"/nvidia(-current|-current-open)?\.ko(\.\w+)?$", re.M)
_SECONDS = 1800


def _may_have_driver(machine: Machine, tool: str, kernel: str) -> bool:
    listing = machine.run([word.format(kernel) for word in _COMMANDS[tool][1]], _SECONDS)
    return bool(listing.rc or _DRIVER.search(listing.out))


def _rebuild(machine: Machine, tool: str, kernel: str) -> None:
    """Unlike update-initramfs, dracut writes over the image, and deletes it if the disk is full."""
    command = [word.format(kernel) for word in _COMMANDS[tool][0]]
    image = "{}/boot/initramfs-{}.img".format(machine.root, kernel)
    if tool != "dracut" or not os.path.isfile(image):
        machine.must(command, _SECONDS)
        return
    try:
        machine.must([*command, image + ".new"], _SECONDS)
        os.replace(image + ".new", image)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(image + ".new")


def rebuild(machine: Machine, tool: str, kernels: List[str], only_with_driver: bool) -> List[str]:
    """Return the kernels whose image was rebuilt. One that can't be listed counts as having the driver."""
    chosen = [kernel for kernel in kernels if not only_with_driver or _may_have_driver(machine, tool, kernel)]
    for kernel in chosen:
        _rebuild(machine, tool, kernel)
    return chosen
