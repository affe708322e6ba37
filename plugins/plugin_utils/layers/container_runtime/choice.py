"""Finds which container runtime a host's GPU containers are for."""

from ....module_utils.daemons import SOCKETS
from ...model.errors import FleetError
from ...model.facts import LoadedConfig, RuntimeName
from ...model.roles import RuntimeChoice
from ...model.values import numbers
from ..common.host import Host
from ..common.target import Target

_LAST_WITH_DOCKERSHIM = (1, 23)
_WITH_CRI: tuple[RuntimeName, ...] = ("containerd", "cri-o")
_BY_SOCKET: dict[str, RuntimeName] = {
    "containerd.sock": "containerd",
    "crio.sock": "cri-o",
    "cri-dockerd.sock": "docker",
    "dockershim": "docker",
}


def has_dockershim(host: Host, target: Target | None) -> bool:
    version = host.facts["kubelet"]["versions"]["kubelet"] if host.joined or not target else target.version
    return (
        bool(version)
        and numbers(version)[:2] <= _LAST_WITH_DOCKERSHIM
        and "cri-dockerd" not in host.facts["runtime"]["sockets"]
    )


def refuse_distribution(host: Host) -> None:
    sockets = host.facts["runtime"]["sockets"]
    name = host.facts["kubelet"]["distribution"] or next((each for each in sockets if each in ("k3s", "k0s")), "")
    if name:
        title = name.replace("rke2", "RKE2")
        finds = "" if name == "k0s" else f": {title} finds the toolkit by itself"
        raise FleetError(
            f"This host runs {title}, which writes containerd's config itself.",
            f"Use a kubeadm host, or run host.yml with gpu_runtime=none{finds}.",
        )


def nvidia_runtimes(loaded: LoadedConfig | None) -> list[str]:
    """Name a daemon's runtimes that run NVIDIA's program, whatever they are called.

    One that is called nvidia counts unless it runs a stock program, since it may be a wrapper.
    """
    loaded = loaded or {}
    names = loaded.get("names") or list(loaded.get("systemd_cgroup", {}))
    programs = {name: loaded.get("programs", {}).get(name, name) for name in names}
    stock = [name for name, program in programs.items() if program.rpartition("/")[2] in ("runc", "crun")]
    return [
        name for name, program in programs.items() if "nvidia" in program or (name == "nvidia" and name not in stock)
    ]


def choose(host: Host, target: Target | None) -> RuntimeChoice:
    facts, named = host.facts["runtime"], host.settings["gpu_runtime"]
    if named == "none":
        return "none"
    refuse_distribution(host)
    if host.joined:
        return _kubelets(host, named)
    if named:
        return named
    crio: list[RuntimeName] = ["cri-o"] if facts["cri-o"]["version"] else []
    if host.for_kubelet:
        # Docker's own containerd answers too, but with CRI disabled.
        found = [name for name in _WITH_CRI if facts[name]["loaded"]]
        if "cri-dockerd" in facts["sockets"] or (facts["docker"]["version"] and has_dockershim(host, target)):
            found.append("docker")
        found = found or crio
    else:
        found = ["docker", *crio] if facts["docker"]["version"] else crio
    if len(found) > 1:
        raise FleetError(
            f"These runtimes are here: {', '.join(found)}. It is not clear which one is meant.",
            f"Set {' or '.join(f'gpu_runtime={name}' for name in found)}.",
        )
    return found[0] if found else "containerd"


def _kubelets(host: Host, named: str | None) -> RuntimeName:
    kubelet = host.facts["kubelet"]
    endpoint = kubelet["flags"].get("container-runtime-endpoint") or kubelet["config"].get("containerRuntimeEndpoint")
    if not endpoint:
        version = numbers(kubelet["versions"]["kubelet"])[:2]
        old = version <= _LAST_WITH_DOCKERSHIM if version else not host.facts["runtime"]["containerd"]["loaded"]
        endpoint = "dockershim" if old else SOCKETS["containerd"]
    name = _BY_SOCKET.get(endpoint.rpartition("/")[2].replace("dockershim.sock", "dockershim"))
    if name is None or (name == "containerd" and not endpoint.endswith(SOCKETS[name])):
        raise FleetError(
            f"kubelet uses {endpoint}, which is none of containerd, Docker and CRI-O at their usual sockets.",
            "Configure the nvidia runtime there yourself, and set gpu_runtime=none.",
        )
    if named not in (None, name):
        raise FleetError(
            f"gpu_runtime is {named}, but kubelet uses {name}.", "Unset it. A node's runtime is never switched."
        )
    return name


def cri_socket(host: Host, name: RuntimeChoice, target: Target) -> str:
    if name == "none":
        raise FleetError("gpu_runtime is none, but a host can't join without a runtime.", "Name one, or unset it.")
    if name != "docker":
        return f"unix://{SOCKETS[name]}"
    if has_dockershim(host, target):
        return "/var/run/dockershim.sock"
    if "cri-dockerd" not in host.facts["runtime"]["sockets"]:
        raise FleetError(
            f"Kubernetes {target.version} reaches Docker only through cri-dockerd, which does not answer here.",
            "Install and start cri-dockerd, or set gpu_runtime=containerd.",
        )
    return f"unix://{SOCKETS['cri-dockerd']}"


def cgroup_driver(host: Host, name: RuntimeName) -> str | None:
    """Return the driver that kubelet must follow. containerd has none: it is made to follow the cluster."""
    if name == "containerd":
        return None
    loaded = host.facts["runtime"][name]["loaded"]
    fresh = "cgroupfs" if name == "docker" and host.facts["system"]["cgroup_version"] == 1 else "systemd"
    return str(loaded["cgroup_driver"]) if loaded else fresh


def version_of(host: Host, name: RuntimeChoice) -> str:
    return "" if name == "none" else host.facts["runtime"][name]["version"]


def default_of(host: Host, name: RuntimeChoice) -> str:
    """Name the default runtime of a daemon that answers."""
    loaded = None if name == "none" else host.facts["runtime"][name]["loaded"]
    return loaded["default"] if loaded else ""
