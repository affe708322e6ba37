"""Describes the package repositories that a plan may add, for apt and for yum or dnf."""

import re
from typing import Final

from ...model import pins
from ...model.facts import PackageSource
from ...model.layer import OURS
from ...model.settings import SettingName
from ...model.values import Data, numbers
from ...model.work import Repository
from . import systems
from .host import Host

TOOLKIT = "nvidia-container-toolkit"
KUBERNETES = "kubernetes"
_DEAD_CENTOS = re.compile(r"//mirror(list)?\.centos\.org/")


def apt_file(name: str) -> str:
    return f"/etc/apt/sources.list.d/gpufleet-{name}.list"


def is_ours(source: PackageSource) -> bool:
    return "/gpufleet-" in source["file"]


def _apt(name: str, uri: str, key_url: str, variable: SettingName, suite: str = "/") -> Repository:
    key = f"/etc/apt/keyrings/gpufleet-{name}.asc"
    return {
        "file": apt_file(name),
        "text": f"deb [signed-by={key}] {uri} {suite}\n",
        "uris": [uri],
        "key": key,
        "key_url": key_url,
        "variable": variable,
        "same": "^" + re.escape(uri.partition("$(ARCH)")[0].rstrip("/")),
    }


def _rpm(
    name: str, uris: dict[str, str], key_url: str, variable: SettingName, same: str = "", **options: object
) -> Repository:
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


def _on_any_mirror(host: Host, repository: Repository, path: str) -> Repository:
    """Unless a mirror is named, one that the host lists under the same `path` does the job."""
    named = repository["variable"] in host.settings["named"]
    return repository if named else {**repository, "same": f"{repository['same']}|{path}"}


def toolkit(host: Host) -> Repository:
    variable: Final = "gpu_toolkit_mirror"
    mirror = host.settings[variable]
    if systems.of(host.facts["system"]).is_rpm:
        uris = {"": f"{mirror}/stable/rpm/$basearch"}
        found = _rpm(TOOLKIT, uris, f"{mirror}/gpgkey", variable, gpgcheck=0, repo_gpgcheck=1)  # its index is signed
    else:
        found = _apt(TOOLKIT, f"{mirror}/stable/deb/$(ARCH)", f"{mirror}/gpgkey", variable)
    return _on_any_mirror(host, found, "/libnvidia-container/stable/(deb|rpm)/")


def kubernetes(host: Host, version: str) -> Repository:
    """The key's renewed copy is tried first. A mirror may have only the release's own."""
    settings, is_rpm = host.settings, systems.of(host.facts["system"]).is_rpm
    own = f"1.{numbers(version)[1]}"
    newest = max(own, pins.read()["kubernetes_key_release"], key=numbers)
    base, renewed = (f"{settings['gpu_kubeadm_mirror']}/core:/stable:/v{release}" for release in (own, newest))
    key = "rpm/repodata/repomd.xml.key" if is_rpm else "deb/Release.key"
    key_url = settings["gpu_kubeadm_key_url"] or f"{base}/{key}"
    if is_rpm:
        found = _rpm(KUBERNETES, {"": f"{base}/rpm/"}, key_url, "gpu_kubeadm_mirror")
    else:
        found = _apt(KUBERNETES, f"{base}/deb/", key_url, "gpu_kubeadm_mirror")
    found["key_remedy"] = "Set gpu_kubeadm_key_url to the URL of the key in the newest release's repository."
    if settings["gpu_kubeadm_key_url"]:
        found["key_variable"] = "gpu_kubeadm_key_url"
    elif newest != own:
        found["renewed_key_url"] = f"{renewed}/{key}"
    return _on_any_mirror(host, found, f"/core:?/stable:?/v{re.escape(own)}/(deb|rpm)")


def renewed_kubernetes(host: Host) -> list[Repository]:
    """A node keeps our source from when it joined, and apt reads that, by its old key, for any other install."""
    listed = [each["uri"] for each in host.secrets["sources"] if each["file"] == apt_file(KUBERNETES)]
    found = [kubernetes(host, release) for uri in listed for release in re.findall(r"/v(1\.\d+)/deb/$", uri)]
    return [{**each, "only_renews": True} for each in found if each["uris"] == listed]


def nvidia(host: Host) -> Repository:
    system = systems.of(host.facts["system"])
    machine = host.facts["system"]["machine"].replace("aarch64", "sbsa")
    uri = f"{host.settings['gpu_cuda_mirror']}/repos/{system.cuda_repository}/{machine}/"
    key_url = f"{uri}{system.cuda_key}.pub"
    if system.is_rpm:
        # Without module_hotfixes, dnf hides every driver but that of the enabled stream.
        found = _rpm("nvidia", {"": uri}, key_url, "gpu_cuda_mirror", module_hotfixes=1)
    else:
        found = _apt("nvidia", uri, key_url, "gpu_cuda_mirror")
    return _on_any_mirror(host, found, f"cuda(/repos)?/{system.cuda_repository}/")


def for_dkms(host: Host) -> list[Repository]:
    system = systems.of(host.facts["system"])
    if not system.is_rpm or "dkms" in host.facts["packages"]:
        return []
    name: SettingName = "gpu_epel_archive_mirror" if system.archived else "gpu_epel_mirror"
    mirror = host.settings[name]
    uri = f"{mirror}/{system.release}/{'' if system.archived else 'Everything/'}$basearch/"
    key_url = f"{mirror}/RPM-GPG-KEY-EPEL-{system.release}"
    return [_rpm("epel", {"": uri}, key_url, name, same="[/=]epel[/-]", includepkgs="dkms")]


def docker(host: Host) -> Repository:
    variable: Final = "gpu_docker_mirror"
    system = systems.of(host.facts["system"])
    base = f"{host.settings['gpu_docker_mirror']}/linux/{'centos' if system.is_rpm else system.family}"
    if system.is_rpm:
        uris = {"": f"{base}/{system.release}/$basearch/stable"}
        return _rpm("docker", uris, f"{base}/gpg", variable, same="docker.*/linux/(centos|rhel)/", enabled=1)
    found = _apt("docker", base, f"{base}/gpg", variable, f"{system.codename} stable")
    return {**found, "same": f"{found['same']}|docker.*/linux/{system.family}"}


def kernel_vault(host: Host, kernel: str) -> list[Repository]:
    """Rocky and Alma move a minor release there when the next comes out. Until then it is not there, and is skipped."""
    name = {"rocky": "rocky", "almalinux": "alma"}.get(host.facts["system"]["family"][0])
    built_for = re.search(r"\.el(\d+)(?:_(\d+))?\.", kernel)
    if not name or not built_for:
        return []
    major = built_for[1]
    release = f"{major}.{built_for[2]}" if built_for[2] else host.facts["system"]["release"]
    variable: SettingName = "gpu_rocky_vault_mirror" if name == "rocky" else "gpu_alma_vault_mirror"
    base, suffix = f"{host.settings[variable]}/{release}", release.replace(".", "-")
    uris = {f"-{part.lower()}": f"{base}/{part}/$basearch/os/" for part in ("BaseOS", "AppStream")}
    keys = {"rocky": "rockyofficial" if major == "8" else f"Rocky-{major}", "alma": f"AlmaLinux-{major}"}
    key = f"file:///etc/pki/rpm-gpg/RPM-GPG-KEY-{keys[name].removesuffix('-8')}"
    options: Data = {"gpgkey": key, "includepkgs": "kernel-*", "skip_if_unavailable": 1, "timeout": 10}
    same = f"vault.*/{re.escape(release)}/"
    return [_rpm(f"vault-{suffix}", uris, "", variable, same=same, **options)]


def dead(host: Host) -> list[str]:
    """Name CentOS 7's stock repositories, whose servers are gone and which make every yum command fail."""
    return [source["id"] for source in host.secrets["sources"] if _DEAD_CENTOS.search(source["uri"]) and "id" in source]


def vault(host: Host) -> list[Repository]:
    if not dead(host) or not systems.of(host.facts["system"]).archived:
        return []
    other = host.facts["system"]["machine"] != "x86_64"
    base = f"{host.settings['gpu_vault_mirror']}/{'altarch/' if other else ''}7.9.2009"
    uris = {f"-{part}": f"{base}/{part}/$basearch/" for part in ("os", "updates", "extras")}
    keys = " ".join(f"file:///etc/pki/rpm-gpg/RPM-GPG-KEY-CentOS-7{end}" for end in ("", "-aarch64")[: 1 + other])
    return [_rpm("vault", uris, "", "gpu_vault_mirror", same=r"/7\.9\.2009/os/", gpgkey=keys)]
