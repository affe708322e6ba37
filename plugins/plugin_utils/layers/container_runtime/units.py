"""Plans the drop-ins for the runtime's systemd unit, and says what its restart disturbs."""

from ...model.errors import FleetError
from ...model.facts import RuntimeName
from ...model.layer import OURS, Disturbs
from ...model.roles import RuntimeLayer
from ..common import rdma
from ..common.host import Host
from ..common.target import Target

NAMES = {"containerd": "containerd.service", "docker": "docker.service", "cri-o": "crio.service"}


def proxy(host: Host, layer: RuntimeLayer, name: RuntimeName, target: Target | None) -> None:
    """The daemon pulls the images, so it needs the proxy. One that has a proxy from the user keeps that."""
    facts, path = host.facts["runtime"][name], f"/etc/systemd/system/{NAMES[name]}.d/gpufleet-proxy.conf"
    if not host.proxy or (facts["proxied"] and not host.wrote(path)):
        return
    # The pod network's plugins inherit these, and call the API server.
    subnets = target.subnets if target else []
    values = {key: value for key, value in host.proxy.items() if key.isupper()}
    values["NO_PROXY"] = ",".join([values["NO_PROXY"], *subnets])
    lines = "".join(f'Environment="{key}={value.replace("%", "%%")}"\n' for key, value in values.items())
    # A run that knows no cluster must not take the subnets out again.
    known = host.facts["own_files"].get(path, "")
    if facts["proxied"] and not subnets and all(line.rstrip('"') in known for line in lines.splitlines()):
        return
    if layer.write(host, path, f"{OURS}.\n[Service]\n{lines}") or not facts["proxied"]:
        disturbs = max(host.reload_disturbs, restart_disturbs(host, name))
        layer.add("proxy", f"give {name} the proxy, and restart it", disturbs)


def restart_disturbs(host: Host, name: RuntimeName) -> Disturbs:
    """Docker stops its containers when it restarts, and some of its packages have it restart with containerd."""
    runtimes = host.facts["runtime"]
    restarts_docker = name == "docker" or NAMES["docker"] in runtimes[name]["takes_along"]
    docker_now = runtimes["docker"]["loaded"]
    return Disturbs.PODS if restarts_docker and docker_now and docker_now["running"] else Disturbs.SERVICE


def memlock(host: Host, layer: RuntimeLayer, name: RuntimeName) -> None:
    """Containers inherit the limit. Under it NCCL can't register its buffers, and may fall back to TCP unnoticed."""
    parent = host.facts["runtime"]["containerd" if name == "docker" else name]
    path = f"/etc/systemd/system/{NAMES[name]}.d/gpufleet-memlock.conf"
    if not rdma.is_wanted(host):
        if host.wrote(path):
            text = f"give {name} the system's limit on locked memory again, from the next boot"
            layer.add("remove_memlock", text, data={"memlock_file": path})
        return
    if name == "docker":
        if not parent["memlock_unlimited"]:
            raise FleetError(
                "RDMA needs unlimited locked memory, and Docker's containers inherit the limit of its containerd.",
                "Set LimitMEMLOCK=infinity for containerd.service and restart it, or set gpu_rdma=false.",
            )
        return
    differs = layer.write(host, path, f"{OURS}.\n[Service]\nLimitMEMLOCK=infinity\n")
    if not parent["memlock_unlimited"]:
        disturbs = max(host.reload_disturbs, restart_disturbs(host, name))
        layer.add("memlock", f"lift {name}'s limit on locked memory for new containers, and restart it", disturbs)
    elif differs:  # what lifted it may be gone by the next boot
        layer.add("keep_memlock", f"keep {name}'s limit on locked memory lifted after a boot")
