"""Plans a host's place in the cluster, judged from the host, the Node and the CA together."""

import ipaddress
import re

from ....module_utils import store
from ...kube import certificates, marks, nodes
from ...model import pins
from ...model.errors import FleetError
from ...model.layer import Disturbs
from ...model.roles import KubeadmLayer
from ...model.values import Data, dig, is_loopback, numbers
from ..common.host import Host
from ..common.target import Target
from ..container_runtime import choice as runtime_choice
from . import config as kubeadm
from . import flannel, lifetime, pod_subnet, prerequisites, versions
from .new_cluster import is_half_founded

# What kubeadm's own checks trip over when an earlier attempt on the same cluster was cut off.
_AFTER_CUT_JOIN = [
    "FileAvailable--etc-kubernetes-pki-ca.crt",
    "FileAvailable--etc-kubernetes-bootstrap-kubelet.conf",
    "FileAvailable--etc-kubernetes-kubelet.conf",
    "Port-10250",
]
_AFTER_CUT_INIT = [
    *(
        f"FileAvailable--etc-kubernetes-manifests-{name}.yaml"
        for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd")
    ),
    *(f"Port-{port}" for port in (6443, 10250, 10257, 10259, 2379, 2380)),
    "DirAvailable--var-lib-etcd",
]


def plan(host: Host, layer: KubeadmLayer, target: Target) -> None:
    if host.node_class or not host.joined or not _is_member(host, target):
        runtime_choice.refuse_distribution(host)
    check_identity(host, target)
    node = target.cluster.nodes.get(host.node_name)
    if host.name == target.founder or not host.joined:
        _enter(host, layer, target, node)
        return
    layer.notes += lifetime.due(host)
    _pod_network(host, layer, target)
    if host.facts["kubelet"]["joining_control_plane"] and node and not marks.is_control_plane(node):
        _finish_control_plane(host, layer, target, node)
    named = host.settings["gpu_kubeadm_version"]
    if named and named != target.version and host.control_plane:
        layer.notes.append(
            f"gpu_kubeadm_version is {named}, but the cluster runs {target.version} and is not upgraded. "
            "upgrade_cluster.yml does that."
        )
    takes_workloads = host.control_plane and (host.worker or host.node_class) and host.joined_by_us
    if node and takes_workloads and marks.control_plane_untaint_patch(node):
        layer.add("untaint", "let this control plane take workloads")
    kubelet = host.facts["kubelet"]
    if node and not host.node_class and (kubelet["active"] or not host.joined_by_us):
        return
    prerequisites.swap(host, layer, target)
    prerequisites.kernel(host, layer)
    if not kubelet["enabled"]:
        layer.add("enable", "start kubelet at boot", host.reload_disturbs)
    if node is None:
        pod_subnet.keep(host, layer, target)
        layer.add(
            "restart", f"restart kubelet, so that it registers the missing node {host.node_name}", Disturbs.SERVICE
        )
    elif not kubelet["active"]:
        layer.add("restart", "start kubelet, which is not running", Disturbs.SERVICE)
    wanted = host.settings["gpu_kubeadm_node_address"]
    if node and wanted and not any(_within(address, wanted) for address in nodes.internal_addresses(node)):
        layer.notes.append(
            f"The node's address is not in gpu_kubeadm_node_address ({wanted}). A joined node keeps its own."
        )


def check_identity(host: Host, target: Target) -> None:
    kubelet = host.facts["kubelet"]
    certificates.node_name(kubelet["certificate"])  # raises if it is damaged
    host.record(store.CLUSTER_RECORD)  # likewise
    if len(host.node_name) > 253 or not re.fullmatch(marks.DNS_NAME, host.node_name):
        raise FleetError(
            f"The hostname {host.facts['system']['hostname']!r} can't be a node's name.",
            "Give the host a name of letters, digits, dashes and dots. It is never renamed for you.",
        )
    if host.name == target.founder and is_half_founded(host):
        return
    if (host.joined or kubelet["ca"]) and not _is_member(host, target):
        where = f" at {kubelet['server']}" if kubelet["server"] else ""
        raise FleetError(
            f"This host belongs to another cluster{where}: the CA that its kubelet trusts is not this cluster's.",
            "Take it out of the inventory, or check the credential. To move it, run kubeadm reset on it yourself; "
            "it is never done for you.",
        )


def _is_member(host: Host, target: Target) -> bool:
    """A kubelet whose kubeconfig names no CA is known by its Node's address."""
    if target.snapshot is None:
        return False
    if authority := host.facts["kubelet"]["ca"]:
        return bool(set(certificates.ca_hashes(authority)) & set(target.snapshot.ca_hashes))
    node, own = target.snapshot.nodes.get(host.node_name), host.facts["network"]["addresses"]
    return bool(node and {entry["address"] for entry in own} & set(nodes.internal_addresses(node)))


def _enter(host: Host, layer: KubeadmLayer, target: Target, node: Data | None) -> None:
    founding = host.name == target.founder
    kubelet = host.facts["kubelet"]
    further = not founding and host.control_plane
    if further:
        _require_room(target)
    elif not founding and kubelet["control_plane"]:
        raise FleetError(
            "This host has a control plane's files, but is not in kube_control_plane.",
            "List it there, or run kubeadm reset on it yourself; it is never done for you.",
        )
    if node and nodes.is_ready(node):
        raise FleetError(
            f"This host has not joined, yet the cluster has a Ready node named {host.node_name}.",
            "If that is another machine, rename this one. If this one was just reset, wait a minute and run again.",
        )
    with layer.refusing():
        versions.require_kernel(host, target.version)
    kubelet_config = target.snapshot.kubelet_config if target.snapshot else host.settings["gpu_kubeadm_kubelet_config"]
    if versions.stops_on_cgroup_v1(host, target.version, kubelet_config):
        layer.refuse(f"kubelet {target.version} does not start on cgroup v1.", "Boot the host with cgroup v2.")

    runtime = runtime_choice.choose(host, target)
    cgroup_driver = runtime_choice.cgroup_driver(host, runtime) if runtime != "none" else None
    layer.data.update(
        {
            "cri_socket": runtime_choice.cri_socket(host, runtime, target),
            "kubelet_flags": {"cgroup-driver": cgroup_driver}
            if cgroup_driver not in (None, target.cgroup_driver)
            else {},
        },
    )
    prerequisites.kubernetes_packages(host, layer, target)
    prerequisites.swap(host, layer, target)
    prerequisites.kernel(host, layer)
    layer.add("enable", "start kubelet at boot", host.reload_disturbs)
    taints = [marks.UNPROVEN, *host.settings["gpu_node_taints"]] if host.node_class else []
    if (founding or further) and not host.node_class and not host.worker:
        taints = [{"key": marks.CONTROL_PLANE_LABELS[numbers(target.version) < (1, 24)], "effect": "NoSchedule"}]
    leftovers = _AFTER_CUT_INIT * (founding or further) + _AFTER_CUT_JOIN * (not founding) if kubelet["ca"] else []
    layer.data.update(
        {
            "version": target.version,
            "node": host.node_name,
            "taints": taints,
            "ignore": host.settings["gpu_kubeadm_ignore_preflight_errors"] + leftovers,
            "address": _address(host, founding),
        },
    )
    prerequisites.selinux(host, layer)
    if not founding:
        pod_subnet.drop(host, layer, node)
    prerequisites.firewall(host, layer, target, layer.data["address"])
    if founding:
        text = f"{'finish creating' if leftovers else 'create'} a Kubernetes {target.version} cluster"
        layer.add("init", "; ".join(filter(None, [text, target.passed_over])))
        layer.notes += filter(None, [pins.ended("kubernetes", target.version)])
        _pod_network(host, layer, target)
    else:
        if target.snapshot and not target.snapshot.endpoint:
            layer.refuse(
                "The cluster has no ConfigMap kube-public/cluster-info, so kubeadm can't join it.",
                "Join this host in the cluster's own way, after which it is adopted.",
            )
        if target.snapshot and is_loopback(target.snapshot.proxy_server):
            layer.refuse(
                "This cluster's nodes reach the API server through a balancer on each node, as kubespray sets it up, "
                "and kubeadm join does not install one.",
                "Join this host with kubespray's scale.yml, after which it is adopted.",
            )
        text = f"join the cluster as {host.node_name}" + (", a control plane" if further else "")
        if node:
            text += ", taking over its old Node"
            layer.add("clear_node", "delete the old machine's pods from the Node, and forget its cards")
            _note_lost_cards(host, layer, node)
        layer.add(
            "join_control_plane" if further else "join",
            text,
            data={"key_source": target.key_source if further else None},
        )


def _note_lost_cards(host: Host, layer: KubeadmLayer, node: Data) -> None:
    before = marks.proven_cards(node).get(host.maker.name, 0)
    if len(host.class_cards) < before:
        layer.notes.append(f"The old Node had {before} card(s), and this machine has {len(host.class_cards)}.")


def _require_room(target: Target) -> None:
    if not target.has_endpoint:
        raise FleetError(
            "This is a further control plane, but the cluster has no controlPlaneEndpoint that could lead to it.",
            "Take it out of kube_control_plane, or give the cluster one in kubeadm-config and its certificates."
            if target.snapshot
            else "Set gpu_kubeadm_control_plane_endpoint to a balancer's or a virtual address.",
        )
    if not target.key_source:
        raise FleetError(
            "This is a further control plane, and needs the cluster's keys from one that has joined.",
            "List that one in kube_control_plane too.",
        )


def _finish_control_plane(host: Host, layer: KubeadmLayer, target: Target, node: Data) -> None:
    """kubeadm labels the Node last, after etcd has the new member."""
    _require_room(target)
    layer.add(
        "join_control_plane",
        "finish joining as a control plane",
        data={
            "key_source": target.key_source,
            "version": target.version,
            "node": host.node_name,
            "taints": marks.taints_of(node),
            "ignore": [],
            "address": nodes.internal_addresses(node)[0],
            "cri_socket": runtime_choice.cri_socket(host, runtime_choice.choose(host, target), target),
            "kubelet_flags": {},
        },
    )


def _within(address: str, network: str) -> bool:
    return ipaddress.ip_address(address) in ipaddress.ip_network(network)


def _address(host: Host, founding: bool) -> str | None:
    """Choose the node's address. None leaves it to the route to the API server, which is read when joining."""
    network, wanted = host.facts["network"], host.settings["gpu_kubeadm_node_address"]
    everything = [entry["address"] for entry in network["addresses"]]
    own = host.facts["kubelet"]["flags"].get("node-ip", "").partition(",")[0]
    if own in everything and (not wanted or _within(own, wanted)):
        return str(own)
    if wanted:
        candidates = [address for address in everything if _within(address, wanted)]
    elif not founding:
        return None
    else:
        ipv4 = [entry for entry in network["addresses"] if ":" not in entry["address"]]
        default = [entry["address"] for entry in ipv4 if entry["interface"] == network["default_interface"]]
        candidates = default[:1] or [e["address"] for e in ipv4 if not re.match("cni|flannel|docker", e["interface"])]
    if len(candidates) != 1:
        reason = f"{len(candidates)} of them are in {wanted}" if wanted else "no default route says which to use"
        raise FleetError(
            f"This host's addresses are {', '.join(everything) or 'unknown (is iproute2 installed?)'}, and {reason}.",
            "Set gpu_kubeadm_node_address to one address, or to a range that holds just one.",
        )
    return str(candidates[0])


def _pod_network(host: Host, layer: KubeadmLayer, target: Target) -> None:
    """Only a cluster that we create gets one, in that run or in the one that finishes it."""
    settings = host.settings
    if target.snapshot is None:
        if host.name != target.founder:
            return
        config = kubeadm.cluster_configuration(settings, target.version)
        for name in ("podSubnet", "serviceSubnet"):
            subnet = str(config["networking"][name]).partition(",")[0]
            clash = [entry for entry in host.facts["network"]["addresses"] if _within(entry["address"], subnet)]
            if clash and not re.match("cni|flannel|kube-", clash[0]["interface"]):
                layer.refuse(
                    f"This host's address {clash[0]['address']} lies in the cluster's {name}, {subnet}.",
                    f"Set gpu_kubeadm_{name.replace('Subnet', '_subnet')} to a range that your network does not use.",
                )
    else:
        deployed = target.snapshot.daemon_set(flannel.NAMESPACE, flannel.DAEMON_SET)
        if deployed or not host.facts["kubelet"]["record"] or host.facts["runtime"]["cni_configured"]:
            return
        config = target.snapshot.cluster_config
    if settings["gpu_kubeadm_pod_network"] != "flannel":
        return
    subnet = dig(config, "networking", "podSubnet")
    layer.add(
        "network",
        f"deploy Flannel as the pod network, on {subnet}",
        data={"objects": flannel.objects(settings, subnet)},
    )
