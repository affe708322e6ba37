"""Chooses a new cluster's Kubernetes and a bare host's containerd, so that they fit the hosts and each other."""

from .. import pins
from ..errors import FleetError
from ..values import numbers
from . import systems
from .model import Host

# The oldest containerd that its makers test, and the oldest that works at all, from each release of Kubernetes on.
_TESTED = {(1, 36): "2.2", (1, 35): "1.7.28"}
_NEEDED = {(1, 38): "2.0", (1, 26): "1.6"}
_FIRST_WITH_CDI = (1, 7)
_DOCKERS = "2.3"  # the least that Docker's repository has, where it has containerd 2
_STRICT_ON_KERNELS = ((1, 32), (1, 33))  # kubeadm accepted 3.10 before these, and only warns after them


def _floor(table: dict[tuple[int, int], str], kubernetes: str) -> str:
    return next((floor for release, floor in table.items() if numbers(kubernetes) >= release), "")


def _needs_containerd_1(host: Host) -> bool:
    return bool(host.node_class and host.node_class.needs_cri_v1alpha2)


def from_docker(host: Host, kubernetes: str) -> bool:
    """Say whether a host without containerd gets it from Docker's repository."""
    system, named = systems.of(host.facts["system"]), host.settings["containerd_source"]
    if named or not system.containerd:
        return named == "docker" or not system.containerd
    # Docker's package has a runc of its own, and would push the distribution's out.
    able = system.has_containerd_2 and host.settings["manage_repositories"] and "runc" not in host.facts["packages"]
    too_old = numbers(system.containerd) < max(_FIRST_WITH_CDI, numbers(_floor(_TESTED, kubernetes)))
    return bool(able and too_old and not _needs_containerd_1(host))


def expected(host: Host) -> str:
    """Name the Kubernetes of a host that is to be a node, for a run that knows no cluster."""
    newest = pins.read()["kubernetes"][0]["version"]
    return str(host.settings["kubeadm_version"] or newest) if host.for_kubelet else ""


def dockers_major(host: Host) -> int:
    return 2 if systems.of(host.facts["system"]).has_containerd_2 and not _needs_containerd_1(host) else 1


def containerd_of(host: Host, kubernetes: str) -> str:
    """Return the containerd that the host has, or the least that it would get."""
    if installed := host.facts["runtime"]["containerd"]["version"]:
        return str(installed)
    if from_docker(host, kubernetes):
        return _DOCKERS if dockers_major(host) == 2 else "1.6"
    return systems.of(host.facts["system"]).containerd


def require_containerd(host: Host, kubernetes: str) -> None:
    found, needed = containerd_of(host, kubernetes), _floor(_NEEDED, kubernetes)
    if numbers(found) < numbers(needed):
        installed = host.facts["runtime"]["containerd"]["version"]
        raise FleetError(
            f"Kubernetes {kubernetes} needs containerd {needed} or later, but {found} "
            f"{'is installed' if installed else 'is what this host would get'}.",
            "Upgrade containerd." if installed else "Install a later one yourself, or check gpu_containerd_source.",
        )


def stops_on_cgroup_v1(host: Host, kubernetes: str, kubelet_config: dict[str, object]) -> bool:
    on_v1 = host.facts["system"]["cgroup_version"] == 1
    return on_v1 and numbers(kubernetes) >= (1, 35) and kubelet_config.get("failCgroupV1") is not False


def require_kernel(host: Host, kubernetes: str) -> None:
    kernel = host.facts["system"]["kernel"]
    waived = {"systemverification", "all"} & set(map(str.lower, host.settings["kubeadm_ignore_preflight_errors"]))
    if numbers(kubernetes)[:2] in _STRICT_ON_KERNELS and numbers(kernel) < (4, 19) and not waived:
        raise FleetError(
            f"kubeadm {kubernetes} stops on a kernel before 4.19, and this host has {kernel}.",
            "Upgrade the kernel, or add SystemVerification to gpu_kubeadm_ignore_preflight_errors.",
        )


def _misfit(host: Host, kubernetes: str, kubelet_config: dict[str, object]) -> str:
    if stops_on_cgroup_v1(host, kubernetes, kubelet_config):
        return f"does not start on cgroup v1, which {host.name} has"
    others = host.facts["runtime"]["cri-o"]["version"] or "cri-dockerd" in host.facts["runtime"]["sockets"]
    if host.settings["runtime"] != "containerd" and (host.settings["runtime"] or others):
        return ""
    try:
        found, tested = containerd_of(host, kubernetes), _floor(_TESTED, kubernetes)
    except FleetError:
        return ""  # that host's own plan says so
    return f"wants containerd {tested}, and {host.name} has {found}" if numbers(found) < numbers(tested) else ""


def for_new_cluster(hosts: list[Host], kubelet_config: dict[str, object]) -> tuple[str, str]:
    """Return the newest pinned release that every host can run, and why none that is newer. The last runs anywhere."""
    *newer, last = (each["version"] for each in pins.read()["kubernetes"] if not each.get("only_if_named"))
    reasons: list[str] = []
    for version in newer:
        if not (reason := next(filter(None, (_misfit(host, version, kubelet_config) for host in hosts)), "")):
            return version, "; ".join(reasons)
        reasons.append(f"{version} {reason}")
    return last, "; ".join(reasons)
