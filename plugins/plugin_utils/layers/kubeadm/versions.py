"""Which releases of Kubernetes a host can run, and which a new cluster gets."""

from ...model import pins
from ...model.errors import FleetError
from ...model.values import numbers
from ..common.host import Host
from ..container_runtime.releases import TESTED, containerd_of, floor

_STRICT_ON_KERNELS = ((1, 32), (1, 33))  # kubeadm accepted 3.10 before these, and only warns after them


def stops_on_cgroup_v1(host: Host, kubernetes: str, kubelet_config: dict[str, object]) -> bool:
    on_v1 = host.facts["system"]["cgroup_version"] == 1
    return on_v1 and numbers(kubernetes) >= (1, 35) and kubelet_config.get("failCgroupV1") is not False


def require_kernel(host: Host, kubernetes: str) -> None:
    kernel = host.facts["system"]["kernel"]
    waived = {"systemverification", "all"} & set(map(str.lower, host.settings["gpu_kubeadm_ignore_preflight_errors"]))
    if numbers(kubernetes)[:2] in _STRICT_ON_KERNELS and numbers(kernel) < (4, 19) and not waived:
        raise FleetError(
            f"kubeadm {kubernetes} stops on a kernel before 4.19, and this host has {kernel}.",
            "Upgrade the kernel, or add SystemVerification to gpu_kubeadm_ignore_preflight_errors.",
        )


def _misfit(host: Host, kubernetes: str, kubelet_config: dict[str, object]) -> str:
    if stops_on_cgroup_v1(host, kubernetes, kubelet_config):
        return f"does not start on cgroup v1, which {host.name} has"
    others = host.facts["runtime"]["cri-o"]["version"] or "cri-dockerd" in host.facts["runtime"]["sockets"]
    if host.settings["gpu_runtime"] != "containerd" and (host.settings["gpu_runtime"] or others):
        return ""
    try:
        found, tested = containerd_of(host, kubernetes), floor(TESTED, kubernetes)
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
