"""Installed packages, and where the host gets packages from."""

import configparser
import re
from typing import Iterator, List, Tuple

from ..machine import Facts, Machine

# Only those that a planner asks about: a host has thousands.
_RELEVANT = re.compile(
    r".*nvidia.*|cuda-drivers.*|libcuda.*|libnv(cuvid|optix).*|kube(adm|let|ctl)|docker.*|linux-headers-[a-z].*"
    r"|dkms|gcc(-\d+)?|make|kmod|zstd|libc6-dev|libelf-dev|glibc-devel|elfutils-libelf-devel|libxml2"
    r"|nvlsm|infiniband-diags|runc|containerd\.io|linux-modules-extra-[a-z].*"
)


def installed(machine: Machine, family: List[str]) -> Facts:
    if "debian" in family:
        query = ["dpkg-query", "--show", "--showformat=${Package} ${Version} ${db:Status-Abbrev}\\n"]
    else:
        query = ["rpm", "--query", "--all", "--queryformat=%{NAME} %{VERSION}-%{RELEASE} ii\\n"]
    return {
        name: {"version": version, "held": wanted == "h"}
        for name, version, wanted in re.findall(r"^(\S+) (?:\d+:)?(\S+) (.)i", machine.run(query).out, re.M)
        if _RELEVANT.fullmatch(name)
    }


def sources(machine: Machine, family: List[str]) -> List[Facts]:
    return apt_sources(machine) if "debian" in family else rpm_sources(machine)


def apt_sources(machine: Machine) -> List[Facts]:
    """List every enabled source, with the numbers of its lines. A line that apt would choke on has no `uri`."""
    found = []
    for path in ["/etc/apt/sources.list", *machine.glob("/etc/apt/sources.list.d/*")]:
        parse = {"list": _one_line_entries, "sources": _stanzas}.get(path.rpartition(".")[2])
        for lines, uri, suite, key in parse(machine.read(path).split("\n")) if parse else ():
            usable = not key.startswith("/") or machine.exists(key.partition(",")[0])
            found.append({"file": path, "lines": lines, "uri": uri, "suite": suite, "key": key, "usable": usable})
    return found


def _one_line_entries(lines: List[str]) -> Iterator[Tuple[List[int], str, str, str]]:
    for number, line in enumerate(lines, 1):
        text = line.partition("#")[0].strip()
        entry = re.match(r"deb(?:-src)?\s+(?:\[([^]]*)\]\s*)?(\S+)\s+(\S+)", text)
        if entry:
            key = re.search(r"signed-by=(\S+)", entry.group(1) or "")
            yield [number], entry.group(2), entry.group(3), key.group(1) if key else ""
        elif text:
            yield [number], "", "", ""


def _stanzas(lines: List[str]) -> Iterator[Tuple[List[int], str, str, str]]:
    numbers: List[int] = []
    for number, line in enumerate([*lines, ""], 1):
        if line.strip():
            numbers += [] if line.startswith("#") else [number]
            continue
        stanza = "\n".join(lines[each - 1] for each in numbers)
        fields = {k.lower(): v.strip() for k, v in re.findall(r"^([\w-]+):(.*(?:\n[ \t].*)*)", stanza, re.M)}
        if fields.get("enabled", "").lower() not in ("no", "false"):
            for uri in fields.get("uris", "").split():
                for suite in fields.get("suites", "").split():
                    yield numbers, uri, suite, fields.get("signed-by", "")
        numbers = []


def rpm_sources(machine: Machine) -> List[Facts]:
    found = []
    for path in machine.glob("/etc/yum.repos.d/*.repo"):
        parser = configparser.RawConfigParser(strict=False)
        try:
            parser.read_string(machine.read(path))
        except configparser.Error:
            continue  # dnf passes over such a file too, with a warning
        for name in parser.sections():
            section = parser[name]
            if section.get("enabled", "1").lower() not in ("0", "no", "false", "off"):
                uri = section.get("baseurl") or section.get("metalink") or section.get("mirrorlist") or ""
                found.append({"file": path, "id": name, "uri": uri.strip()})
    return found
