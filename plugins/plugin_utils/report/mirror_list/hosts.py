"""The files and packages that a host would fetch if it were installed anew, at the versions that it has."""

import copy
from dataclasses import replace

from ...layers.common import kernel_modules, repositories
from ...layers.common.host import Host
from ...layers.common.target import Target
from ...layers.container_runtime import choice as runtime_choice
from ...layers.container_runtime import planner as runtime
from ...layers.container_toolkit import planner as toolkit
from ...layers.cuda import planner as cuda
from ...layers.kubeadm import prerequisites
from ...layers.nvidia_driver import choice, fabric, install, kernel, state
from ...layers.nvidia_driver import planner as driver
from ...model.layer import AnyLayer


def _emptied(host: Host) -> Host:
    facts = copy.deepcopy(host.facts)
    for each in facts["driver"]["kernels"].values():
        each["headers"] = False
    facts["services"][fabric.FABRIC_MANAGER]["mode"] = facts["toolkit"]["runtime"] = ""
    facts["kubelet"]["versions"] = {"kubeadm": "", "kubelet": ""}
    deciding = {name: each for name, each in host.facts["packages"].items() if name in ("runc", "containerd.io")}
    dead = repositories.dead(host)  # for which the vault stands in
    emptied = replace(
        host,
        facts={**facts, "packages": deciding},
        secrets={**host.secrets, "sources": [each for each in host.secrets["sources"] if each.get("id") in dead]},
    )
    return emptied.taking(
        {"gpu_toolkit_version": host.settings["gpu_toolkit_version"] or toolkit.working_version(host)}
    )


def _driver(host: Host, emptied: Host, layer: AnyLayer) -> None:
    """One that was adopted is never fetched."""
    chosen = choice.choose(host)
    if chosen.why or state.is_ours(host):
        layer.data["kernel"] = host.facts["system"]["kernel"]
        kernels = list(dict.fromkeys([layer.data["kernel"], host.facts["driver"]["next_boot"]]))
        if not kernel.takes_ubuntus_signed_modules(host, chosen.method):
            kernel.prerequisites(emptied, layer, chosen.version, kernels)
        install.source(emptied, layer, chosen, choice.module_type(host, chosen.version)[0])
    layer.data["modules"] = []
    driver.require_modules(emptied, layer, chosen)
    fabric.plan(emptied, layer, chosen)


def needs(host: Host, target: Target | None) -> AnyLayer:
    """Of the result, only the needs count, and as refusals whatever kept one from being known."""
    emptied, layer = _emptied(host), AnyLayer()
    if (host.node_class or (host.cards and not host.for_kubelet)) and host.maker.needs("nvidia_driver"):
        with layer.refusing():
            _driver(host, emptied, layer)
        with layer.refusing():
            toolkit.plan(emptied, layer, has_driver=False)
        with layer.refusing():
            cuda.fetch(emptied, layer, host.settings["gpu_cuda_toolkits"])
    elif not host.for_kubelet:
        return layer
    with layer.refusing():
        absent = [name for name, present in host.facts["system"]["modules"].items() if not present]
        kernel_modules.require(emptied, layer, dict.fromkeys(absent if host.for_kubelet else [], "the pod network"))
    with layer.refusing():
        name = runtime_choice.choose(host, target)
        if name == "containerd" or name == "docker":
            runtime.install(emptied, layer, name, target)
    # Others, such as kubespray, bring their own binaries.
    if target and (not host.joined or "kubeadm" in host.facts["packages"]):
        with layer.refusing():
            prerequisites.kubernetes_packages(emptied, layer, target)
    return layer
