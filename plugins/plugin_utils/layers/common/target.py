"""The cluster that a run is for, which may have yet to be created."""

from dataclasses import dataclass, field
from functools import cached_property

from ...kube.snapshot import Snapshot
from ...model.values import Data, dig


@dataclass(frozen=True)
class Upgrade:
    """What is left to do on the control planes, by the names of their hosts."""

    version: str
    oldest: str  # of the API servers today
    behind: list[str]  # those on which kubeadm must run, in their order
    applies: bool  # the first of them has the whole cluster to tell, with `kubeadm upgrade apply`
    begun: bool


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
    key_source: str | None = None  # the host from which a further control plane gets the cluster's keys
    extender_classes: list[str] = field(default_factory=list)  # the classes whose extenders the schedulers must know
    removed_classes: list[str] = field(default_factory=list)  # the classes whose workloads are to go
    policy_apis: dict[str, str] = field(default_factory=dict)  # by kind, of a cluster that is still to be created
    passed_over: str = ""  # why a cluster that is to be created gets no newer release
    upgrade: Upgrade | None = None

    @cached_property
    def cluster(self) -> Snapshot:
        """What is in it, which is nothing before it is created."""
        return self.snapshot or Snapshot(self.version, [], None)

    def policy_api(self, kind: str) -> str:
        return self.snapshot.policy_api(kind) if self.snapshot else self.policy_apis.get(kind, "")


def subnets_of(config: Data) -> list[str]:
    named = [dig(config, "networking", name, default="") for name in ("podSubnet", "serviceSubnet")]
    return [subnet for subnets in named for subnet in subnets.split(",") if subnet]


def existing(snapshot: Snapshot) -> Target:
    return Target(
        snapshot.version,
        snapshot.cluster_config.get("imageRepository") or "registry.k8s.io",
        snapshot.kubelet_config.get("cgroupDriver") or "systemd",
        snapshot.kubelet_config.get("failSwapOn") is False,
        subnets_of(snapshot.cluster_config),
        snapshot=snapshot,
        has_endpoint=bool(snapshot.cluster_config.get("controlPlaneEndpoint")),
    )
