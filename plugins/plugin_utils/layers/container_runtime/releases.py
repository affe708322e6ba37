"""Chooses a new cluster's Kubernetes and a bare host's containerd, so that they fit the hosts and each other."""

from ...model import pins
from ...model.errors import FleetError
from ...model.values import numbers
from ..common import systems
from ..common.host import Host

# The oldest containerd that its makers test, and the oldest that works at all, from each release of Kubernetes on.
TESTED = {(1, 36): "2.2", (1, 35): "1.7.28"}
NEEDED = {(1, 38): "2.0", (1, 26): "1.6"}
_FIRST_WITH_CDI = (1, 7)
_DOCKERS = "2.3"  # the least that Docker's repository has, where it has containerd 2


def floor(table: dict[tuple[int, int], str], kubernetes: str) -> str:
    return next((floor for release, floor in table.items() if numbers(kubernetes) >= release), "")


def _needs_containerd_1(host: Host) -> bool:
    return bool(host.node_class and host.node_class.needs_cri_v1alpha2)


def from_docker(host: Host, kubernetes: str) -> bool:
    """Say whether a host without containerd gets it from Docker's repository."""
    system, named = systems.of(host.facts["system"]), host.settings["gpu_containerd_source"]
    if named or not system.containerd:
        return named == "docker" or not system.containerd
    # Docker's package has a runc of its own, and would push the distribution's out.
    able = system.has_containerd_2 and host.settings["gpu_manage_repositories"] and "runc" not in host.facts["packages"]
    too_old = numbers(system.containerd) < max(_FIRST_WITH_CDI, numbers(floor(TESTED, kubernetes)))
    return bool(able and too_old and not _needs_containerd_1(host))


def expected(host: Host) -> str:
    """Name the Kubernetes of a host that is to be a node, for a run that knows no cluster."""
    newest = pins.read()["kubernetes"][0]["version"]
    return str(host.settings["gpu_kubeadm_version"] or newest) if host.for_kubelet else ""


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
    found, needed = containerd_of(host, kubernetes), floor(NEEDED, kubernetes)
    if numbers(found) < numbers(needed):
        installed = host.facts["runtime"]["containerd"]["version"]
        raise FleetError(
            f"Kubernetes {kubernetes} needs containerd {needed} or later, but {found} "
            f"{'is installed' if installed else 'is what this host would get'}.",
            "Upgrade containerd." if installed else "Install a later one yourself, or check gpu_containerd_source.",
        )
