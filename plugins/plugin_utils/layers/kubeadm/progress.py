"""How far the cluster is from a new release of Kubernetes, and whether it may go there."""

from collections.abc import Iterator

from ...kube import marks, nodes
from ...kube.manifests import NAMESPACE
from ...model.errors import FleetError
from ...model.values import Data, dig, numbers
from ..common.host import Host
from ..common.target import Target, Upgrade

COMPONENTS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")

_FIRST = (1, 25)  # upstream has no packages before 1.24, and this is the first whose kubeadm can patch kubelet's config
# The patches before these store one host's kubelet settings for the whole cluster (kubernetes/kubeadm#3008).
_FIRST_PATCHES = {27: "1.27.11", 28: "1.28.7", 29: "1.29.2"}
_WIDER_SKEW = (1, 29)  # from which kubeadm accepts kubelets that are three minor releases behind, and not just one


def _tag(image: str) -> str:
    return ".".join(map(str, numbers(image.partition("@")[0].rpartition(":")[2])))


def proxy_version(target: Target) -> str:
    """Return nothing if kubeadm does not look after kube-proxy here."""
    found = target.cluster.daemon_set(NAMESPACE, "kube-proxy")
    ours = found and target.cluster.proxy_server and not dig(target.cluster.cluster_config, "proxy", "disabled")
    return _tag(found["spec"]["template"]["spec"]["containers"][0]["image"]) if found and ours else ""


def _versions(hosts: list[Host], target: Target) -> dict[str, list[str]]:
    """Return those of each control plane's components, by its Node. Beyond the run, the mirror pods tell them."""
    inside, found = {host.node_name: host for host in hosts}, {}
    for name, node in target.cluster.nodes.items():
        if name in inside and "static_pods" in inside[name].facts:
            found[name] = [inside[name].facts["static_pods"]["versions"].get(each, "") for each in COMPONENTS]
        elif marks.is_control_plane(node):
            pods = [target.cluster.fetch(f"/api/v1/namespaces/{NAMESPACE}/pods/{each}-{name}") for each in COMPONENTS]
            found[name] = [_tag(pod["spec"]["containers"][0]["image"]) if pod else "" for pod in pods]
    return found


def is_left_drained(node: Data) -> bool:
    return bool(marks.out_of_service(node)) and not marks.in_maintenance(node)


def _stored(target: Target) -> str:
    return _tag(str(target.cluster.cluster_config.get("kubernetesVersion", "")))


def _wanted(hosts: list[Host]) -> str:
    named = {host.settings["gpu_kubeadm_version"] or "" for host in hosts}
    if named == {""}:
        raise FleetError("No release is named.", "Set gpu_kubeadm_version to the one that the cluster is to run.")
    if len(named) > 1:
        raise FleetError("The hosts differ in gpu_kubeadm_version.", "Set it for all of them, or with -e.")
    return named.pop()


def _require_step(wanted: str, present: list[str]) -> None:
    oldest, newest = min(present, key=numbers), max(present, key=numbers)
    if numbers(wanted) < numbers(newest):
        raise FleetError(
            f"gpu_kubeadm_version is {wanted}, but the cluster has {newest}, and kubeadm can't go back.",
            f"Set it to {newest} or later.",
        )
    if numbers(wanted)[1] > (following := numbers(oldest)[1] + 1):
        raise FleetError(
            f"Kubernetes moves one minor release at a time, so {oldest} can't become {wanted}.",
            f"Upgrade to the newest 1.{following} first.",
        )
    if numbers(wanted) < _FIRST:
        raise FleetError("Upgrades are made only to Kubernetes 1.25 and later.", "Follow kubeadm's own manual so far.")
    if numbers(wanted) < numbers(first := _FIRST_PATCHES.get(numbers(wanted)[1], "")):
        raise FleetError(
            f"kubeadm {wanted} would give every node one host's kubelet settings.", f"Take {first} or later."
        )


def of_cluster(hosts: list[Host], target: Target) -> Upgrade:
    if not target.snapshot:
        raise FleetError("There is no cluster to upgrade.", "Run site.yml, which creates one.")
    wanted, versions, stored = _wanted(hosts), _versions(hosts, target), _stored(target)
    if not versions or not stored:
        raise FleetError(
            "The cluster has no control plane that kubeadm has set up.", "Upgrade it with the tool that made it."
        )
    present = [*(each for found in versions.values() for each in found if each), target.version]
    _require_step(wanted, [*present, stored])
    planes = [host for host in hosts if host.node_name in versions and "static_pods" in host.facts]
    # One that an earlier run has drained, or begun with, goes on.
    drained = [host.name for host in planes if is_left_drained(target.cluster.nodes[host.node_name])]
    planes.sort(key=lambda host: (host.name not in drained, wanted not in versions[host.node_name]))
    behind = [host for host in planes if set(versions[host.node_name]) != {wanted}]
    # kubeadm moves its ConfigMap after the first control plane, and the add-ons after the last.
    applies = stored != wanted or (not behind and proxy_version(target) not in ("", wanted))
    if applies and planes and planes[0] not in behind:
        behind.insert(0, planes[0])
    missing = [name for name, found in versions.items() if set(found) != {wanted} or stored != wanted]
    if missing := sorted(set(missing) - {host.node_name for host in planes}):
        raise FleetError(
            f"The control planes go first, but this run does not reach {', '.join(missing)}.",
            "List every control plane in kube_control_plane, and take them all into --limit.",
        )
    return Upgrade(wanted, min(present, key=numbers), [host.name for host in behind], applies, wanted in present)


def obstacles(hosts: list[Host], target: Target, upgrade: Upgrade) -> Iterator[FleetError]:
    """Say why the control planes can't be upgraded now."""
    everyone, minor = target.cluster.nodes, numbers(upgrade.version)[1]
    least = minor - (3 if numbers(upgrade.version) >= _WIDER_SKEW else 1)
    if old := [name for name, node in everyone.items() if (1,) < numbers(nodes.kubelet_version(node)) < (1, least)]:
        yield FleetError(
            f"Kubernetes {upgrade.version} needs kubelets from 1.{least} on, and {', '.join(old)} are older.",
            f"First bring them up to the cluster, with gpu_kubeadm_version={upgrade.oldest}.",
        )
    if down := [name for name, node in everyone.items() if marks.is_control_plane(node) and not nodes.is_ready(node)]:
        yield FleetError(f"The control plane {', '.join(down)} is not Ready.", "Bring it back, or remove it.")
    # A host may have been read while an earlier run's kubeadm was still at work on another.
    readings = [host.facts["etcd"] for host in hosts if "etcd" in host.facts]
    unwell = [
        each["error"] or ", ".join(one["name"] or one["addresses"][0] for one in each["members"] if not one["healthy"])
        for each in readings
    ]
    if unwell and all(unwell):
        yield FleetError(f"Not every member of etcd is healthy: {unwell[0]}", "Bring it back, or remove it.")
