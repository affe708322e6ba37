"""Decides which cluster a run is for: the one that answers, or a new one where there is surely none."""

from dataclasses import dataclass, field

from ..cluster.snapshot import Snapshot
from ..config import kubeadm
from ..errors import FleetError
from ..values import Data, dig
from . import releases
from .model import Host


@dataclass(frozen=True)
class Target:
    version: str
    image_repository: str
    cgroup_driver: str
    allows_swap: bool
    subnets: list[str]  # the pods' and the Services'
    snapshot: Snapshot | None = None  # None while the cluster is still to be created
    founder: str | None = None  # the host that will create it
    has_endpoint: bool = False  # an address that can lead to several control planes
    donor: str | None = None  # the host from which a further control plane gets the cluster's keys
    extended: list[str] = field(default_factory=list)  # the classes whose extenders the schedulers must know
    retired: list[str] = field(default_factory=list)  # the classes whose workloads are to go
    policy_apis: dict[str, str] = field(default_factory=dict)  # by kind, of a cluster that is still to be created
    passed_over: str = ""  # why a cluster that is to be created gets no newer release

    def policy_api(self, kind: str) -> str:
        return self.snapshot.policy_api(kind) if self.snapshot else self.policy_apis.get(kind, "")


def is_half_founded(host: Host) -> bool:
    """Say whether our own `kubeadm init` began on this host and did not finish."""
    record = host.facts["kubelet"]["record"]
    return bool(record and not record["initialised"] and host.facts["kubelet"]["ca"])


def _subnets(config: Data) -> list[str]:
    named = [dig(config, "networking", name, default="") for name in ("podSubnet", "serviceSubnet")]
    return [subnet for subnets in named for subnet in subnets.split(",") if subnet]


def existing(snapshot: Snapshot) -> Target:
    return Target(
        snapshot.version,
        snapshot.cluster_config.get("imageRepository") or "registry.k8s.io",
        snapshot.kubelet_config.get("cgroupDriver") or "systemd",
        snapshot.kubelet_config.get("failSwapOn") is False,
        _subnets(snapshot.cluster_config),
        snapshot=snapshot,
        has_endpoint=bool(snapshot.cluster_config.get("controlPlaneEndpoint")),
    )


def new(control_planes: list[str], in_run: list[str], seen: dict[str, Host], unseen: dict[str, str]) -> Target:
    """Plan to create the cluster. `unseen` gives the reason for each inventory host that could not be read."""
    credential = "Set gpu_kubeconfig to a kubeconfig of the cluster"
    if not control_planes:
        raise FleetError(
            "The inventory has no host in kube_control_plane, and no credential for a cluster was given.",
            f"{credential}, or add a control plane to the inventory.",
        )
    if unseen:
        name, reason = next(iter(unseen.items()))
        raise FleetError(
            f"No control plane gave a kubeconfig, and {name} could not be read ({reason}), so a cluster may exist.",
            f"{credential}. A new cluster is created only when every host of the inventory is seen to be in none.",
        )
    founder = seen[control_planes[0]]
    resumed = founder if is_half_founded(founder) else None
    members = [
        host.name
        for host in seen.values()
        if host is not resumed and (host.joined or host.facts["kubelet"]["control_plane"])
    ]
    if members:
        raise FleetError(
            f"{', '.join(members)} already belongs to a cluster, but no control plane here has its admin.conf.",
            f"{credential}. To start afresh, run kubeadm reset there yourself; it is never done for you.",
        )
    if founder.name not in in_run:
        raise FleetError(
            f"There is no cluster yet, and its control plane, {founder.name}, is not in this run.",
            f"Add {founder.name} to --limit.",
        )
    settings = founder.settings
    version = settings["kubeadm_version"] or founder.facts["kubelet"]["versions"]["kubeadm"]
    passed_over = ""
    if not version:
        future = [host for host in seen.values() if host.for_kubelet]
        version, passed_over = releases.for_new_cluster(future, settings["kubeadm_kubelet_config"])
    cluster, kubelet = kubeadm.cluster_configuration(settings, version), kubeadm.kubelet_configuration(settings)
    return Target(
        version,
        cluster["imageRepository"],
        kubelet["cgroupDriver"],
        kubelet.get("failSwapOn") is False,
        _subnets(cluster),
        founder=founder.name,
        has_endpoint=bool(cluster.get("controlPlaneEndpoint")),
        donor=founder.name,
        passed_over=passed_over,
        policy_apis=kubeadm.policy_apis(cluster, version),
    )
