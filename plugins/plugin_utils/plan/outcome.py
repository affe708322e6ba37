"""Judges a host, read again after a change, against what its plan meant to achieve."""

from collections.abc import Callable

from ..cuda.challenge import Challenge, check_image
from ..errors import FleetError
from ..values import Data
from . import compatibility, health, sites, toolkit
from .driver import state
from .model import Host


def _cards_free(host: Host, plan: Data) -> None:
    planned, running = plan["nvidia_driver"]["kernel"], host.facts["system"]["kernel"]
    if running != planned:
        raise FleetError(f"The host came back with kernel {running}, but the plan is for {planned}.", "Run again.")
    rivals = host.facts["driver"]["rivals"]
    if rivals:
        raise FleetError(
            f"{' and '.join(rivals)} is loaded although it is blacklisted.",
            "Look for it in /etc/modules, /etc/initramfs-tools/modules and the kernel's command line.",
        )


def _driver_built(host: Host, plan: Data) -> None:
    layer, driver = plan["nvidia_driver"], host.facts["driver"]
    version, remedy = layer["version"], "See /var/log/nvidia-installer.log, and make.log under /var/lib/dkms."
    if layer.get("method") == "runfile" and not state.in_dkms(host, version):
        raise FleetError(
            f"The installer reported success, but dkms status does not show nvidia/{version} installed for kernel "
            f"{host.facts['system']['kernel']}. {driver['dkms']['error']}".rstrip(),
            remedy,
        )
    for release in {layer["kernel"], *(command[-1] for command in layer.get("builds", []))}:
        if not compatibility.matches(driver["kernels"].get(release, {}).get("module", ""), version):
            raise FleetError(f"After the build, kernel {release} has no module of driver {version}.", remedy)
    if (
        "module_type" in layer
        and driver["module_type"] != layer["module_type"]
        and not host.settings["driver_packages"]
    ):
        raise FleetError(f"The {driver['module_type']} modules were installed, not the {layer['module_type']}.", remedy)


def _driver_works(host: Host, plan: Data) -> None:
    version, loaded = plan["nvidia_driver"]["version"], host.facts["driver"]["loaded"]
    fault = state.fault(host) or (
        f"the loaded module is {loaded}" if not compatibility.matches(loaded, version) else ""
    )
    if fault:
        raise FleetError(f"Driver {version} is installed, but {fault}.", "Look for NVRM lines in dmesg.")
    health.require(host, None, None)
    stale = [
        path for path, spec in host.facts["toolkit"]["cdi"].items() if spec["driver"] != loaded or spec["renumbered"]
    ]
    if set(stale) & set(plan["nvidia_driver"].get("cdi", {})):
        raise FleetError(
            f"{stale[0]} was regenerated, and still names another driver or old device numbers.",
            "Look for that one's libraries.",
        )
    if host.node_class:
        host.node_class.check_gpus(host.gpus)
    if plan["verify"].get("resources"):
        resources(host, plan)  # now that the cards' memory is known, and before a plugin is deployed


def resources(host: Host, plan: Data) -> dict[str, int]:
    """Return what the node must advertise."""
    sites.require_cards(host)
    if not sites.memory(host)[1] or not host.node_class:
        raise FleetError(f"The node can't be proven, as {state.fault(host)}.", "Look for NVRM lines in dmesg.")
    return sites.resources(host.taking(plan["in_force"]), host.node_class)


def _driver_gone(host: Host, plan: Data) -> None:
    left = [
        f"{key.replace('_', ' ')}: {host.facts['driver'][key]}"
        for key in ("loaded", "on_disk", "library")
        if host.facts["driver"][key]
    ]
    if left:
        raise FleetError(
            f"The driver was removed, but some of it is left ({', '.join(left)}).", "See /var/log/nvidia-uninstall.log."
        )


def _cuda_works(host: Host, plan: Data) -> None:
    wanted, found = plan["cuda"], host.facts["cuda"]
    for release in wanted["releases"]:
        if release not in found["releases"]:
            raise FleetError(
                f"nvcc -V in /usr/local/cuda-{release} does not name that release.", "See /var/log/cuda-installer.log."
            )
    if found["default"] != wanted["default"]:
        raise FleetError(
            f"/usr/local/cuda does not lead to CUDA {wanted['default']}.", "Remove the link, and run again."
        )


def _toolkit_works(host: Host, plan: Data) -> None:
    version, found = plan["container_toolkit"]["version"], toolkit.working_version(host)
    if found != version:
        answer = f"says {found}" if found else "fails"
        raise FleetError(
            f"Toolkit {version} is installed, but nvidia-container-cli --version {answer}.",
            "Reinstall its packages, or remove another copy of it from PATH.",
        )


CHECKS: dict[str, Callable[[Host, Data], None]] = {
    "cards_free": _cards_free,
    "driver_built": _driver_built,
    "driver_works": _driver_works,
    "driver_gone": _driver_gone,
    "cuda_works": _cuda_works,
    "toolkit_works": _toolkit_works,
}


def container_evidence(host: Host, runtime: str, printed: Data, task: Challenge) -> str:
    """Judge what the internal_container module printed."""
    toolkit_version = printed["toolkit"].partition("\n")[0].rpartition(" ")[2]
    seen = printed["output"].count("GPU-")  # each card's UUID
    subject = "nvidia-container-cli" if runtime == "none" else f"a container under {runtime}"
    if seen < len(host.cards):  # it sees those that are left out too
        raise FleetError(
            f"Of {len(host.cards)} card(s), {subject} saw {seen}. {printed['output'].strip()[-500:]}".rstrip(),
            "Check /etc/nvidia-container-runtime/config.toml.",
        )
    check_image(host.settings["proof_image"], printed["computed"])
    computed = task.judge_idle(printed, "on the host" if runtime == "none" else "in a container")
    unproven = "; no container was run, as gpu_runtime is none" if runtime == "none" else ""
    return f"toolkit {toolkit_version} answers, and {subject} saw {seen} card(s); {computed}{unproven}"
