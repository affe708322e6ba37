"""Which kernel GRUB's default entry boots."""

import re
import shlex
from typing import List

from ..machine import Facts, Machine

_FOLDERS = ("/boot/grub", "/boot/grub2")
_WORD = re.compile(r"""#.*|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;'"\\])+|[;\n]""")


def default_kernel(machine: Machine, installed: List[str]) -> str:
    """Return its release, or nothing if the config does not say."""
    folder = next((each for each in _FOLDERS if machine.exists(each + "/grub.cfg")), _FOLDERS[0])
    config = machine.read(folder + "/grub.cfg")
    saved = dict(re.findall(r"^(\w+)=(.*)", machine.read(folder + "/grubenv"), re.M))
    wanted = "0"
    for value in re.findall(r"^\s*set default=(.*)", config, re.M):
        variable = re.search(r"\$\{?(next_entry|saved_entry)", value)
        wanted = (saved.get(variable.group(1)) if variable else _unquoted(value)) or wanted
        if variable and variable.group(1) == "next_entry" and saved.get("next_entry"):
            break  # grub-reboot has chosen for one boot
    menu = _menu(config)
    if not menu:  # GRUB makes it at boot, from files whose names have each kernel's release
        return max((release for release in installed if release in wanted), key=len, default="")
    # Where the default names no entry, GRUB takes the first.
    return _follow(menu, wanted.split(">")) or _follow(menu, ["0"])


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word, comments=True))
    except ValueError:
        return word


def _menu(config: str) -> List[Facts]:
    """Return the entries, each with its title and id as `names`, its `kernel`, and a submenu's `entries`."""
    blocks: List[Facts] = [{"entries": []}]
    command: List[str] = []
    for word in _WORD.findall(config + "\n"):
        if word == "{":
            blocks.append({"names": list(map(_unquoted, command[1:])), "kernel": "", "entries": []})
            if command[:1] in (["menuentry"], ["submenu"]):
                blocks[-2]["entries"].append(blocks[-1])
        elif word not in ("}", ";", "\n"):
            command += [] if word.startswith("#") else [word]
            continue
        elif len(command) > 1 and command[0] in ("linux", "linux16", "linuxefi"):
            blocks[-1]["kernel"] = _unquoted(command[1]).partition("vmlinuz-")[2]
        if word == "}" and len(blocks) > 1:
            blocks.pop()
        command = []
    return list(blocks[0]["entries"])


def _follow(entries: List[Facts], path: List[str]) -> str:
    """Each part of the path is an entry's position, title or id."""
    for position, entry in enumerate(entries):
        if path[0] == str(position) or path[0] in entry["names"]:
            return _follow(entry["entries"], path[1:] or ["0"]) if entry["entries"] else str(entry["kernel"])
    return ""
