"""Describes the package repositories that a plan may add, for apt and for yum or dnf."""

import re

from ..values import Data, numbers
from . import systems
from .model import OURS, Host

TOOLKIT = "nvidia-container-toolkit"
KUBERNETES = "kubernetes"
_DEAD_CENTOS = re.compile(r"//mirror(list)?\.centos\.org/")


def apt_file(name: str) -> str:
    return f"/etc/apt/sources.list.d/gpufleet-{name}.list"


def is_ours(source: Data) -> bool:
    return "/gpufleet-" in source["file"]


def _flat(name: str, uri: str, key_url: str, variable: str) -> Data:
    key = f"/etc/apt/keyrings/gpufleet-{name}.asc"
    return {
        "file": apt_file(name),
        "text": f"deb [signed-by={key}] {uri} /\n",
        "uris": [uri],
        "key": key,
        "key_url": key_url,
        "variable": variable,
        "same": "^" + re.escape(uri.partition("$(ARCH)")[0].rstrip("/")),
    }


def _rpm(name: str, uris: dict[str, str], key_url: str, variable: str, same: str = "", **options: object) -> Data:
    """`uris` has the URI for each suffix of the id. `same` matches a repository of the host's that does the job."""
    key = f"/etc/pki/rpm-gpg/gpufleet-{name}.asc"
    settings = {"enabled": 0, "gpgcheck": 1, "gpgkey": f"file://{key}", "skip_if_unavailable": 0, **options}
    body = "".join(f"{option}={value}\n" for option, value in settings.items())
    sections = {f"gpufleet-{name}{suffix}": uri for suffix, uri in uris.items()}
    return {
        "file": f"/etc/yum.repos.d/gpufleet-{name}.repo",
        "text": f"{OURS}.\n" + "".join(f"[{id_}]\nname={id_}\nbaseurl={uri}\n{body}" for id_, uri in sections.items()),
        "ids": list(sections),
        "uris": list(sections.values()),
        "key": key,
        "key_url": key_url,
        "variable": variable,
        "same": same or "^" + re.escape(uris[""].partition("$basearch")[0].rstrip("/")),
    }


def toolkit(host: Host) -> Data:
    mirror, variable = host.settings["toolkit_mirror"], "gpu_toolkit_mirror"
    if systems.of(host.facts["system"]).is_rpm:
        uris = {"": f"{mirror}/stable/rpm/$basearch"}
        return _rpm(TOOLKIT, uris, f"{mirror}/gpgkey", variable, gpgcheck=0, repo_gpgcheck=1)  # its index is signed
    return _flat(TOOLKIT, f"{mirror}/stable/deb/$(ARCH)", f"{mirror}/gpgkey", variable)


def kubernetes(host: Host, version: str) -> Data:
    base = f"{host.settings['kubeadm_mirror']}/core:/stable:/v1.{numbers(version)[1]}"
    if systems.of(host.facts["system"]).is_rpm:
        return _rpm(KUBERNETES, {"": f"{base}/rpm/"}, f"{base}/rpm/repodata/repomd.xml.key", "gpu_kubeadm_mirror")
    return _flat(KUBERNETES, f"{base}/deb/", f"{base}/deb/Release.key", "gpu_kubeadm_mirror")


def nvidia(host: Host) -> Data:
    system = systems.of(host.facts["system"])
    machine = host.facts["system"]["machine"].replace("aarch64", "sbsa")
    uri = f"{host.settings['cuda_mirror']}/repos/{system.cuda_repository}/{machine}/"
    key_url = f"{uri}{system.cuda_key}.pub"
    if system.is_rpm:
        # Without module_hotfixes, dnf hides every driver but that of the enabled stream.
        return _rpm("nvidia", {"": uri}, key_url, "gpu_cuda_mirror", module_hotfixes=1)
    return _flat("nvidia", uri, key_url, "gpu_cuda_mirror")


def for_dkms(host: Host) -> list[Data]:
    system = systems.of(host.facts["system"])
    if not system.is_rpm or "dkms" in host.facts["packages"]:
        return []
    name = "epel_archive_mirror" if system.archived else "epel_mirror"
    mirror = host.settings[name]
    uri = f"{mirror}/{system.release}/{'' if system.archived else 'Everything/'}$basearch/"
    key_url = f"{mirror}/RPM-GPG-KEY-EPEL-{system.release}"
    return [_rpm("epel", {"": uri}, key_url, f"gpu_{name}", same="[/=]epel[/-]", includepkgs="dkms")]


def for_runtime(host: Host) -> list[Data]:
    system = systems.of(host.facts["system"])
    if not system.is_rpm:
        return []
    base = f"{host.settings['docker_mirror']}/linux/centos"
    uris = {"": f"{base}/{system.release}/$basearch/stable"}
    return [_rpm("docker", uris, f"{base}/gpg", "gpu_docker_mirror", same="docker.*/linux/(centos|rhel)/", enabled=1)]


def dead(host: Host) -> list[str]:
    """Name CentOS 7's stock repositories, whose servers are gone and which make every yum command fail."""
    return [source["id"] for source in host.secrets["sources"] if _DEAD_CENTOS.search(source["uri"]) and "id" in source]


def vault(host: Host) -> list[Data]:
    if not dead(host) or not systems.of(host.facts["system"]).archived:
        return []
    other = host.facts["system"]["machine"] != "x86_64"
    base = f"{host.settings['vault_mirror']}/{'altarch/' if other else ''}7.9.2009"
    uris = {f"-{part}": f"{base}/{part}/$basearch/" for part in ("os", "updates", "extras")}
    keys = " ".join(f"file:///etc/pki/rpm-gpg/RPM-GPG-KEY-CentOS-7{end}" for end in ("", "-aarch64")[: 1 + other])
    return [_rpm("vault", uris, "", "gpu_vault_mirror", same=r"/7\.9\.2009/os/", gpgkey=keys)]
