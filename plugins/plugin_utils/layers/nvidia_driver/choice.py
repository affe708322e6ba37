"""Chooses the driver's version, module type and method, and says why if it must be installed."""

import re
from dataclasses import dataclass

from ...model import cards as card_kinds
from ...model import pins
from ...model.errors import FleetError
from ...model.roles import DriverMethod
from ...model.values import numbers, public_url
from ..common import compatibility, systems
from ..common.host import Host
from ..cuda import planner as cuda
from . import state

_INSTALLER_NAME = re.compile(r"NVIDIA-Linux-\w+-(\d{3}\.\d+(?:\.\d+)?)[^/]*\.run", re.I)


@dataclass(frozen=True)
class Choice:
    version: str  # a branch alone, where the distribution decides the rest
    method: DriverMethod
    named: bool
    why: str  # empty if the installed driver stays


def method_of(host: Host) -> DriverMethod:
    recorded = state.record(host)["method"] if state.is_ours(host) else None
    return host.settings["gpu_driver_method"] or recorded or "runfile"


def choose(host: Host) -> Choice:
    settings, driver, present = host.settings, host.facts["driver"], state.present(host)
    method = method_of(host)
    named = _named_version(host, present, method)
    packaged = state.packages(host)
    # Where only the module is lost, the version is not ours to change.
    version, why = named or present or driver["library"], "as named" if named else "whose module is missing"
    moving = bool(packaged if method == "runfile" else driver["runfile"])
    if not version or (method == "distribution" and moving and settings["gpu_driver_takeover"] and not named):
        version, why = _for_bare_host(host, method)
    elif version == present:
        why = _reason_to_reinstall(host, version, moving)

    if why:
        _require_replaceable(host, version, method)
    if packaged and driver["runfile"] and not settings["gpu_driver_takeover"]:
        raise FleetError(
            f"This host has a driver from a .run installer and one from packages ({', '.join(packaged[:3])}), which "
            "overwrite each other's files.",
            f"Set gpu_driver_takeover=true to have both replaced by one (gpu_driver_method is {method}).",
        )
    if why and moving and not settings["gpu_driver_takeover"]:
        source = f"packages ({', '.join(packaged[:3])})" if packaged else "a .run installer"
        raise FleetError(
            f"The driver here comes from {source}, and installing {version} by the method {method} would mix the two.",
            "Set gpu_driver_method to match it, or gpu_driver_takeover=true to purge it first.",
        )
    return Choice(version, method, bool(named), why)


def _reason_to_reinstall(host: Host, version: str, moving: bool) -> str:
    settings, driver = host.settings, host.facts["driver"]
    installed = driver["module_type"]
    needs = compatibility.module_type_needs(version, host.cards)
    if moving and settings["gpu_driver_takeover"]:
        return "to take it over"
    if installed and settings["gpu_driver_module_type"] not in (None, installed):
        return f"since the installed modules are the {installed} ones"
    if installed and needs and installed not in needs and state.fault(host):
        return f"since the {installed} modules don't drive these cards"
    ours = state.is_ours(host) and driver["runfile"]
    if ours and not state.dkms_name(host, version) and not driver["dkms"]["error"]:
        return "since our earlier install is not in DKMS"
    return ""


def _named_version(host: Host, present: str, method: DriverMethod) -> str | None:
    settings = host.settings
    if settings["gpu_driver_url"] and settings["gpu_driver_file"]:
        raise FleetError("Both gpu_driver_url and gpu_driver_file are set.", "Keep one of them.")
    source = settings["gpu_driver_url"] or settings["gpu_driver_file"]
    if not source or method != "runfile":
        return settings["gpu_driver_version"]
    match = _INSTALLER_NAME.search(source)
    if not match and not settings["gpu_driver_version"]:
        raise FleetError(
            f"The name {public_url(source)} does not show a driver version.", "Set gpu_driver_version too."
        )
    if match and settings["gpu_driver_version"] not in (None, match.group(1)):
        raise FleetError(
            f"gpu_driver_version is {settings['gpu_driver_version']}, but the installer is {public_url(source)}.",
            "Make the two agree.",
        )
    # An installer alone says where a driver comes from. It does not ask for an installed one to be replaced.
    if settings["gpu_driver_version"] or not present:
        return match.group(1) if match else str(settings["gpu_driver_version"])
    return None


def _for_bare_host(host: Host, method: DriverMethod) -> tuple[str, str]:
    kernel, cudas = host.facts["system"]["kernel"], cuda.named(host)
    candidates: tuple[str, ...] = tuple(pins.read()["drivers"])
    if method == "distribution":
        branch = systems.of(host.facts["system"]).driver_branch
        candidates = (branch,) if branch else tuple(version.partition(".")[0] for version in candidates)
    passed_over: list[str] = []
    for version in candidates:
        misfits = compatibility.card_misfits(version, host.cards) + compatibility.kernel_misfits(version, kernel)
        misfits += compatibility.pinned_misfits(version, kernel) + compatibility.cuda_misfits(version, cudas)
        misfits += _unavailable(host, method, version)
        if not misfits:
            fits = ", ".join([card_kinds.describe(host.cards), f"kernel {kernel}", *(f"CUDA {each}" for each in cudas)])
            return version, "; ".join([f"the first pinned one that fits {fits}", *passed_over])
        passed_over.append(f"{version} {misfits[0][0]}")
    raise FleetError(
        f"No pinned driver fits this host: {'; '.join(passed_over)}.",
        "Change the kernel, the cards or the CUDA release, or name a driver that fits in gpu_driver_version.",
    )


def _unavailable(host: Host, method: DriverMethod, version: str) -> list[compatibility.Misfit]:
    branch, last = numbers(version)[0], host.node_class and host.node_class.last_driver_branch
    if last and branch > last:
        return [(f"is too new for the {host.settings['gpu_class']} class", f"branch {last}")]
    # Fabric Manager comes from there at the driver's own version.
    needs_fabric = method == "runfile" and host.has_nvswitch and host.settings["gpu_driver_fabric_manager"]
    if (method == "nvidia" or needs_fabric) and branch < (first := systems.of(host.facts["system"]).first_cuda_branch):
        return [(f"is not in NVIDIA's repository for {host.facts['system']['name']}", f"{first} or later")]
    return []


def _require_replaceable(host: Host, version: str, method: DriverMethod) -> None:
    if root := host.facts["driver"]["root"]:
        raise FleetError(
            f"The driver here runs from the GPU Operator's container, under {root}, so {version} can't be installed.",
            "Change it through the Operator, or first turn the Operator's driver off for this node.",
        )
    named_file = host.settings["gpu_driver_url"] or host.settings["gpu_driver_file"]
    own_source = named_file if method == "runfile" else host.settings["gpu_driver_packages"]
    if any(gpu["virtual"] for gpu in host.gpus) and not own_source:
        raise FleetError(
            f"This host is a vGPU guest, and the data-centre driver {version} does not drive a vGPU.",
            "Unset gpu_driver_version for it, or name the guest driver that fits its hypervisor in gpu_driver_file.",
        )


def module_type(host: Host, version: str) -> tuple[str, str]:
    """Return the type to install, and the reason if there is no choice."""
    needs, named = compatibility.module_type_needs(version, host.cards), host.settings["gpu_driver_module_type"]
    if len(needs) > 1:
        raise FleetError(f"Here {' and '.join(needs.values())}.", "Put such cards in different hosts.")
    for kind, reason in needs.items():
        if named not in (None, kind):
            raise FleetError(f"gpu_driver_module_type is {named}, but {reason}.", "Unset it for this host.")
        return kind, reason
    return named or compatibility.default_module_type(version), ""
