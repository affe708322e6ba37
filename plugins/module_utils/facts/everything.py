"""One reading of a whole host."""

from typing import Optional

from .. import etcd
from ..cuda import starting
from ..machine import Facts, Machine
from . import (
    control_plane,
    gpu,
    health,
    kernels,
    kubelet,
    packages,
    rdma,
    runtime,
    scheduler,
    system,
    toolkits,
    upgrade,
)
from .kubelet_settings import KUBEADM_CONFIG

_FABRIC_SECONDS = 120  # for Fabric Manager to train the links


def facts(machine: Machine, smi_timeout: int, route_to: Optional[str], ask: Facts) -> Facts:
    """`ask` holds the questions that depend on the user's settings or that cost time."""
    found = gpu.pci(machine)
    found["system"] = system.system(machine)
    found.update(
        network=system.network(machine, route_to or ""),
        swap=system.swap(machine),
        services=system.services(machine),
        own_files=system.own_files(machine),
        packages=packages.installed(machine, found["system"]["family"]),
        driver=gpu.driver(machine, found["system"]["kernel"], smi_timeout),
        signing=kernels.signing(machine, ask.get("signing_key"), ask.get("signing_certificate")),
        toolkit=toolkits.container_toolkit(machine),
        cuda=toolkits.cuda(machine),
        runtime=runtime.runtimes(machine),
        kubelet=kubelet.kubelet(machine),
        control_plane=control_plane.read(machine),
        kubectl_plugins=machine.glob("/usr/local/bin/kubectl-*"),
    )
    adapters = rdma.read(machine, found["cards"], found["system"]["kernel"])
    if adapters:
        found["rdma"] = adapters
    scheduler_files = list(scheduler.files(machine))
    found["scheduler"] = scheduler.running(machine, scheduler_files) if scheduler_files else None
    if ask.get("membership"):
        found["endpoint_addresses"] = control_plane.endpoint_addresses(machine)
    if ask.get("upgrade"):
        found["upgrade"] = upgrade.of_host(machine, found["runtime"]["containerd"]["program"], ask.get("patches"))
    if ask.get("upgrade") and found["control_plane"]:
        found["static_pods"] = upgrade.static_pods(machine, found["kubelet"]["versions"]["kubeadm"])
    if (ask.get("membership") or ask.get("upgrade")) and machine.exists(etcd.MANIFEST):
        found["etcd"] = etcd.state(machine)
    if found["services"]["firewalld"]["active"] and not found["kubelet"]["joined"]:
        found["firewall"] = system.firewall(machine)
    found["driver"]["cuda"] = _cuda(machine, found["driver"], smi_timeout, ask.get("cuda"))
    driven = found["driver"]["loaded"] and ask.get("cuda") != "skip"
    found["health"] = health.read(machine, found["driver"], smi_timeout) if driven else None
    return found


def _cuda(machine: Machine, driver: Facts, timeout: int, how: Optional[str]) -> Optional[Facts]:
    """Without nvidia_uvm, cuInit would load it. Observing must change nothing, so only `start` goes that far."""
    if how == "skip" or driver["smi"]["error"] or (how != "start" and "nvidia_uvm" not in driver["modules"]):
        return None
    return starting.start(machine, timeout, _FABRIC_SECONDS if how == "start" else 0, driver["root"])


def secrets(machine: Machine, found: Facts, ask: Facts) -> Facts:
    return {
        "config_files": dict(runtime.config_files(machine, found["runtime"]), scheduler=scheduler.files(machine)),
        "shared_keys": kubelet.shared_keys(machine) if ask.get("keys") else {},
        "sources": packages.sources(machine, found["system"]["family"]),
        "admin_conf": machine.read(kubelet.ADMIN_CONF),
        **({"kubelet_config": machine.user_file(KUBEADM_CONFIG)} if ask.get("upgrade") else {}),
    }
