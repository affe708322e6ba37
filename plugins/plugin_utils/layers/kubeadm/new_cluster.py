"""Decides that a cluster is to be created, which it is only where there is surely none."""

from ...model.errors import FleetError
from ..common.host import Host
from ..common.target import Target, subnets_of
from . import config as kubeadm
from . import versions


def is_half_founded(host: Host) -> bool:
    """Say whether our own `kubeadm init` began on this host and did not finish."""
    record = host.facts["kubelet"]["record"]
    return bool(record and not record["initialised"] and host.facts["kubelet"]["ca"])


def target(control_planes: list[str], in_run: list[str], seen: dict[str, Host], unseen: dict[str, str]) -> Target:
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
    version = settings["gpu_kubeadm_version"] or founder.facts["kubelet"]["versions"]["kubeadm"]
    passed_over = ""
    if not version:
        future = [host for host in seen.values() if host.for_kubelet]
        version, passed_over = versions.for_new_cluster(future, settings["gpu_kubeadm_kubelet_config"])
    cluster, kubelet = kubeadm.cluster_configuration(settings, version), kubeadm.kubelet_configuration(settings)
    return Target(
        version,
        cluster["imageRepository"],
        kubelet["cgroupDriver"],
        kubelet.get("failSwapOn") is False,
        subnets_of(cluster),
        founder=founder.name,
        has_endpoint=bool(cluster.get("controlPlaneEndpoint")),
        key_source=founder.name,
        passed_over=passed_over,
        policy_apis=kubeadm.policy_apis(cluster, version),
    )
