"""Explains a host on which our modules can't start, by the Pythons that it has."""

import re

from ..model.values import numbers

# A shell command that needs no Python. It prints each one's path and version.
LIST_PYTHONS = (
    "for p in /usr/bin/python /usr/bin/python3 /usr/bin/python3.[0-9] /usr/bin/python3.[0-9][0-9] "
    '/usr/libexec/platform-python; do [ -x "$p" ] && echo "$p $("$p" -V 2>&1)"; done'
)
# The oldest Python that hosts may have, from each ansible-core on.
_OLDEST = {(2, 20): (3, 9), (2, 18): (3, 8), (2, 17): (3, 7), (2, 16): (3, 6)}


def advice(core_version: str, listing: str, error: str) -> str:
    oldest = next((python for core, python in _OLDEST.items() if numbers(core_version) >= core), (3, 6))
    found = {path: numbers(version)[:2] for path, version in re.findall(r"^(/\S+) Python (\S+)", listing, re.M)}
    usable = [path for path, version in found.items() if version >= oldest]
    if usable:
        wrong_one = re.search("SyntaxError|requires Python|interpreter", error)
        return f"Set ansible_python_interpreter={usable[-1]} for it." if wrong_one else "It needs root, or sudo."
    newest = max(found.values(), default=())
    needed = ".".join(map(str, oldest))
    cores = [core for core, python in _OLDEST.items() if newest >= python]
    if not cores:
        return f"Install Python {needed} or later on it. CentOS 7's python3 is 3.6, which needs ansible-core 2.16."
    core = "2.19" if cores[0] == (2, 18) else ".".join(map(str, cores[0]))
    return (
        f"Its newest Python is {'.'.join(map(str, newest))}, and ansible-core {core_version} needs {needed}. "
        f"Use ansible-core {core} for this host, or install a newer Python on it."
    )
