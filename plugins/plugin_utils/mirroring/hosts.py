"""The files and packages that a host would fetch if it were installed anew, at the versions that it has."""

from dataclasses import replace

from ..plan import cuda, driver, kernel_modules, node_host, repositories, runtime, runtime_choice, toolkit
from ..plan.driver import choice, fabric, install, kernel, state
from ..plan.model import Host, Layer
from ..plan.target import Target
from ..values import merged


def _emptied(host: Host) -> Host:
    absent = {
        "driver": {"kernels": {release: {"headers": False} for release in host.facts["driver"]["kernels"]}},
        "services": {fabric.FABRIC_MANAGER: {"mode": ""}},
        "toolkit": {"runtime": ""},
        "kubelet": {"versions": {"kubeadm": "", "kubelet": ""}},
    }
    deciding = {name: each for name, each in host.facts["packages"].items() if name in ("runc", "containerd.io")}
    dead = repositories.dead(host)  # for which the vault stands in
    emptied = replace(
        host,
        facts={**merged(host.facts, absent), "packages": deciding},
        secrets={**host.secrets, "sources": [each for each in host.secrets["sources"] if each.get("id") in dead]},
    )
    return emptied.taking({"toolkit_version": host.settings["toolkit_version"] or toolkit.working_version(host)})


def _driver(host: Host, emptied: Host, layer: Layer) -> None:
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


def needs(host: Host, target: Target | None) -> Layer:
    """Of the result, only the needs count, and as refusals whatever kept one from being known."""
    emptied, layer = _emptied(host), Layer()
    if (host.node_class or (host.cards and not host.for_kubelet)) and not host.vendor:
        with layer.refusing():
            _driver(host, emptied, layer)
        with layer.refusing():
            toolkit.plan(emptied, layer, has_driver=False)
        with layer.refusing():
            cuda.fetch(emptied, layer, host.settings["cuda_toolkits"])
    elif not host.for_kubelet:
        return layer
    with layer.refusing():
        absent = [name for name, present in host.facts["system"]["modules"].items() if not present]
        kernel_modules.require(emptied, layer, absent if host.for_kubelet else [], "the pod network")
    with layer.refusing():
        if (name := runtime_choice.choose(host, target)) in ("containerd", "docker"):
            runtime.install(emptied, layer, name, target)
    # Others, such as kubespray, bring their own binaries.
    if target and (not host.joined or "kubeadm" in host.facts["packages"]):
        with layer.refusing():
            node_host.kubernetes_packages(emptied, layer, target)
    return layer
