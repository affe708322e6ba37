"""A new Node gets a new pod subnet, while Flannel's bridge on the host, and every pod on that, keeps the old one."""

import ipaddress

from ...model.errors import FleetError
from ...model.roles import KubeadmLayer
from ...model.values import Data, dig
from ..common.host import Host
from ..common.target import Target

INTERFACES = ("cni0", "flannel.1")
STATE = ("/run/flannel", "/var/lib/cni/flannel", "/var/lib/cni/networks/cbr0")


def _of_host(host: Host) -> list[str]:
    return [str(ipaddress.ip_network(each, strict=False)) for each in host.facts["runtime"]["pod_subnets"]]


def _of_node(node: Data | None) -> list[str]:
    return list(dig(node, "spec", "podCIDRs") or filter(None, [dig(node, "spec", "podCIDR")]))


def keep(host: Host, layer: KubeadmLayer, target: Target) -> None:
    """For a host whose Node was deleted, and on which pods may still run."""
    if not (subnets := _of_host(host)):
        return
    if owner := next((name for name, node in target.cluster.nodes.items() if set(_of_node(node)) & set(subnets)), None):
        raise FleetError(
            f"The Node {host.node_name} was deleted, and its pods' subnet, {subnets[0]}, has since gone to {owner}.",
            "Reboot this host, which ends those pods, and run again.",
        )
    layer.add(
        "register", f"make the Node again, with its pods' subnet {' and '.join(subnets)}", data={"pod_subnets": subnets}
    )


def drop(host: Host, layer: KubeadmLayer, node: Data | None) -> None:
    """For a host that joins, and so has no pods. kubeadm reset leaves the bridge behind."""
    if (subnets := _of_host(host)) and set(subnets) != set(_of_node(node)):
        text = f"remove the pod network's bridge, which has the old subnet {subnets[0]}"
        layer.add("old_bridge", text, data={"old_bridge": {"interfaces": list(INTERFACES), "paths": list(STATE)}})
