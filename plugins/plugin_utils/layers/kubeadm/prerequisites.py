"""Plans what kubelet needs of its host: packages, no swap, kernel modules, sysctls, SELinux and the firewall."""

from ...model.roles import KubeadmLayer
from ...model.values import numbers
from ..common import kernel_modules, packages, repositories
from ..common.host import Host
from ..common.target import Target
from . import flannel

PACKAGES = ("kubeadm", "kubelet", "kubectl")
_NODE_PORTS = ["10250/tcp", "10256/tcp", "30000-32767/tcp", "30000-32767/udp"]


def kubernetes_packages(host: Host, layer: KubeadmLayer, target: Target) -> None:
    version = target.version
    if set(host.facts["kubelet"]["versions"].values()) == {version}:
        loose = packages.lost_holds(host, PACKAGES, repositories.KUBERNETES)
        if loose:
            layer.add(
                "packages",
                "hold the Kubernetes packages",
                data={"packages": packages.work(host, layer, {}, hold=loose)},
            )
        return
    sources = [repositories.kubernetes(host, version)]
    remedy = "Check gpu_kubeadm_mirror" + ("." if target.snapshot else " and gpu_kubeadm_version.")
    if numbers(version) < (1, 24) and "gpu_kubeadm_mirror" not in host.settings["named"]:
        sources = []
        remedy = (
            f"Upstream serves no packages before 1.24. Install kubeadm and kubelet {version} yourself, list a "
            "repository that has them on the host, or set gpu_kubeadm_mirror."
        )
    work = packages.pinned(host, layer, PACKAGES, f"{version}-*", remedy, *sources)
    layer.add(
        "packages", f"install kubeadm, kubelet and kubectl {version}", host.reload_disturbs, data={"packages": work}
    )


def swap(host: Host, layer: KubeadmLayer, target: Target) -> None:
    kubelet, state = host.facts["kubelet"], host.facts["swap"]
    own_setting = kubelet["flags"].get("fail-swap-on") or (kubelet["config"].get("failSwapOn") if host.joined else None)
    if str(own_setting).lower() == "false" or (target.allows_swap and not host.joined):
        return
    units = dict(state["units"])
    if units.pop("swap.target", "") == "masked":
        # Then nothing that hangs on it starts at boot.
        fstab, units = [], {name: mode for name, mode in units.items() if mode == "enabled"}
    else:
        fstab = state["fstab"]
    enabled = [name for name, mode in units.items() if mode == "enabled"]
    generated = [name for name, mode in units.items() if mode == "generated"]
    sources = sorted({*state["active"], *fstab, *enabled}) or generated
    if sources:
        layer.add(
            "swap",
            f"turn swap off, now and at boot ({', '.join(sources)})",
            data={"swap": {"active": bool(state["active"]), "fstab": bool(fstab), "disable": enabled}},
        )


def kernel(host: Host, layer: KubeadmLayer) -> None:
    system = host.facts["system"]
    # Some pod networks run without bridge filtering, so a node that has joined is held only to forwarding.
    if host.joined and system["sysctls"]["net.ipv4.ip_forward"] == "1":
        return
    missing = [name for name, present in system["modules"].items() if not present]
    kernel_modules.require(host, layer, dict.fromkeys(missing, "the pod network"))
    layer.add(
        "kernel",
        "load overlay and br_netfilter and turn on forwarding, now and at boot",
        data={"missing_modules": missing, "sysctls_differ": set(system["sysctls"].values()) != {"1"}},
    )


def selinux(host: Host, layer: KubeadmLayer) -> None:
    if not host.facts["system"]["selinux_enforcing"]:
        return
    if host.settings["gpu_kubeadm_selinux"] == "permissive":
        layer.add("selinux", "make SELinux permissive, now and at boot")
    elif host.settings["gpu_kubeadm_selinux"] is None:
        layer.refuse(
            "SELinux is enforcing. kubeadm's manual asks for permissive, which is not done without your word.",
            "Set gpu_kubeadm_selinux=permissive, or gpu_kubeadm_selinux=keep if your policy lets Kubernetes run.",
        )


def firewall(host: Host, layer: KubeadmLayer, target: Target, address: str | None) -> None:
    """Each rule is added to the running and to the saved config, since a reload would drop other people's rules."""
    zones, network = host.facts.get("firewall"), host.facts["network"]
    if not zones or not host.settings["gpu_kubeadm_firewalld"]:
        return
    interface = next((e["interface"] for e in network["addresses"] if e["address"] == address), None)
    zone = zones["interfaces"].get(interface or network["default_interface"], zones["default"])
    ports = _NODE_PORTS + (["6443/tcp"] if host.control_plane else [])
    ports += ["2379-2380/tcp"] if host.control_plane and target.has_endpoint else []
    if target.snapshot:
        has_flannel = target.snapshot.daemon_set(flannel.NAMESPACE, flannel.DAEMON_SET) is not None
    else:
        has_flannel = host.settings["gpu_kubeadm_pod_network"] == "flannel"
    if has_flannel:
        ports.append("8472/udp")
    else:
        layer.notes.append("firewalld is on, and the ports of your pod network are for you to open.")
    rules = [[f"--zone={zone}", *(f"--add-port={port}" for port in ports)]]
    rules += [["--zone=trusted", f"--add-source={subnet}"] for subnet in target.subnets]
    layer.add(
        "firewall",
        f"open {', '.join(ports)} in firewalld's zone {zone}, and trust {', '.join(target.subnets) or 'no subnet'}",
        data={"firewall": [["firewall-cmd", *lasting, *rule] for rule in rules for lasting in ([], ["--permanent"])]},
    )
