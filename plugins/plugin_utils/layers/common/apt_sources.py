"""Finds the entries for NVIDIA's and Kubernetes' repositories that would break apt, or that are outdated.

apt stops working altogether if one repository is listed twice with different keys, or if a list holds a web page.
"""

import re
from collections import defaultdict

from ...model.facts import PackageSource
from ...model.values import public_url
from . import repositories
from .host import Host

_OUR_CONCERN = re.compile("nvidia|cuda|kubernetes|k8s|gpufleet", re.I)
_PER_DISTRIBUTION = re.compile(
    r"/(libnvidia-container|nvidia-container-runtime|nvidia-docker)/(stable/|experimental/)?(ubuntu|debian)\d"
)


def _identity(host: Host, source: PackageSource) -> tuple[str, str]:
    architecture = "arm64" if host.facts["system"]["machine"] == "aarch64" else "amd64"
    uri = re.sub(r"^\w+://([^/]*@)?", "", source["uri"]).replace("$(ARCH)", architecture)
    return uri.rstrip("/"), source["suite"].strip("./")


def unwanted(host: Host) -> list[tuple[PackageSource, str]]:
    """Return each entry to comment out, with the reason."""
    if not host.settings["gpu_manage_repositories"]:
        return []
    found = []
    listed = defaultdict(list)
    for source in host.secrets["sources"]:
        if "lines" not in source:
            continue
        ours = _OUR_CONCERN.search(source["file"] + source["uri"])
        if ours and not source["uri"]:
            found.append((source, "it is no apt source"))
        elif _PER_DISTRIBUTION.search(source["uri"]):
            found.append((source, "NVIDIA has retired that repository"))
        elif ours and not source["usable"] and not repositories.is_ours(source):
            found.append((source, f"its key, {source['key']}, is missing"))
        elif source["uri"]:
            listed[_identity(host, source)].append(source)
    for group in listed.values():
        if any(_OUR_CONCERN.search(source["file"] + source["uri"]) for source in group):
            kept = min(group, key=lambda source: (not source["key"], repositories.is_ours(source)))
            reason = f"{kept['file']} lists {public_url(kept['uri'])} with another key"
            found += [(source, reason) for source in group if source["key"] != kept["key"]]
    return found


def in_force(host: Host) -> list[PackageSource]:
    dropped = [source for source, __ in unwanted(host)]
    return [source for source in host.secrets["sources"] if source not in dropped]
