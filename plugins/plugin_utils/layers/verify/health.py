"""The one definition of a host that works. Status reports it, every plan is held to it, and so is every proof."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ...classes.base import NodeClass
from ...classes.makers import Maker
from ...cuda_check import failures
from ...kube import marks
from ...model import cards as card_kinds
from ...model.errors import FleetError
from ...model.facts import CudaOutcome, Smi
from ...model.health import Finding, Remedy
from ...model.roles import DriverStep, JobStep, VerifyStep
from ...model.values import Data
from ..common.host import Host
from ..container_runtime import choice as runtime_choice
from ..container_toolkit import planner as toolkit
from ..nvidia_driver import state
from ..nvidia_driver.holders import FABRIC_MANAGER
from . import sickness
from .sickness import Sickness

Mending = DriverStep | VerifyStep | JobStep

RUN_SITE = "Run site.yml."

_REBOOT = "Reboot with maintenance.yml and gpu_maintenance_reboot=true."
_POWER = "Power the host off and on. If that does not help, check the card's seat and power, and dmesg for Xid 79."
_RELOADS: tuple[Mending, ...] = ("install", "reboot", "reset_cards")


@dataclass(frozen=True)
class Fault:
    layer: str
    evidence: str
    fix: str
    mended_by: tuple[Mending, ...] = ("reboot",)  # the steps of a plan that may end it
    remedy: Remedy = "inspect"  # what health.yml can do about it

    def error(self) -> FleetError:
        return FleetError(f"The host is broken at {self.layer}: {self.evidence}.", self.fix)


NO_UVM = Fault(
    "cuda",
    "nvidia_uvm is not loaded, and CUDA can't start without it",
    "Run site.yml, which loads it.",
    (*_RELOADS, "load", "prove"),
)


def _count(host: Host, maker: Maker, node: Data | None) -> Iterator[Fault]:
    """A card that is dead at boot leaves no trace on the bus."""
    found, named = len(maker.cards(host.facts, host.left_out)), host.settings["gpu_expected_cards"]
    wanted = named or marks.proven_cards(node if host.joined else None).get(maker.name, 0)
    if found < wanted:
        why = f"gpu_expected_cards is {named}" if named else f"the node was proven with {wanted}"
        accept = f" To go on with fewer, set gpu_expected_cards={found} for this host." if found else ""
        yield Fault(
            "pci",
            f"the bus has {found} {maker.name} card(s), but {why}",
            _POWER + accept,
            remedy="reboot" if found else "inspect",
        )


def _pci(host: Host) -> Iterator[Fault]:
    if lost := [card["address"] for card in host.cards if card["lost"]]:
        yield Fault("pci", f"the card at {', '.join(lost)} has fallen off the bus", _POWER, remedy="reboot")
    listed = len(host.gpus)
    if len(host.cards) < max(listed, 1):
        known = f", and the driver knew {listed}" if listed else ""
        yield Fault("pci", f"the bus has {len(host.cards)} NVIDIA card(s){known}", _POWER)


def _module(host: Host) -> Iterator[Fault]:
    driver, system = host.facts["driver"], host.facts["system"]
    steps: tuple[Mending, ...] = (*_RELOADS, "load", "unload")
    if others := sorted({card["driver"] for card in host.cards} - {"", "nvidia"}):
        yield Fault("module", f"a card is bound to {others[0]}", "Run site.yml, which disables it.", steps)
    if not driver["loaded"] and not driver["on_disk"]:
        found = f"kernel {system['kernel']} has no nvidia module"
        yield Fault("module", found, "Run site.yml, which builds it.", steps)
    elif not driver["loaded"]:
        signed = " This kernel loads only signed modules." if system["signed_modules_only"] else ""
        fix = f"Run modprobe nvidia, and read dmesg if it fails.{signed}"
        yield Fault("module", f"module {driver['on_disk']} is not loaded", fix, steps)


def _nvml(host: Host) -> Iterator[Fault]:
    driver, found = host.facts["driver"], state.fault(host)
    if found and driver["library"] not in ("", driver["loaded"]):
        found = f"module {driver['loaded']} is loaded, but the library is {driver['library']}"
        yield Fault("nvml", found, _REBOOT, ("install", "reboot"), "reboot")
    elif state.is_slow(host):
        fix = (
            "The persistence daemon does not run, so each call initialises every card. Start nvidia-persistenced, or "
            "run site.yml with gpu_driver_persistence=true. If it is as slow then, look for Xid lines in dmesg."
        )
        yield Fault("nvml", found, fix, (*_RELOADS, "persistence"))
    elif found:
        fix = "Look for NVRM and Xid lines in dmesg, and reboot with maintenance.yml."
        yield Fault("nvml", found, fix, (*_RELOADS, "unload"), "reboot")


def _fabric(host: Host) -> Iterator[Fault]:
    if not host.has_nvswitch:
        return
    fix = f"{failures.FABRIC_REMEDY} site.yml installs the driver's own version and starts it."
    started = host.facts["driver"]["cuda"]
    steps: tuple[Mending, ...] = (*_RELOADS, "fabric", "prove")  # a proof waits for the links
    if started and started.get("code") == failures.FABRIC_NOT_READY and (failure := failures.describe(started)):
        yield Fault("fabric", f"CUDA does not start: {failure[0]}", fix, steps)
    # Where CUDA starts without it, the switches are managed from elsewhere, as in a virtual machine.
    elif started is None and not (host.facts["services"][FABRIC_MANAGER]["active"] or host.facts["driver"]["root"]):
        yield Fault("fabric", "the cards are on an NVSwitch, and Fabric Manager is not running", fix, (*steps, "load"))


def _cards_with(host: Host, key: Literal["needs_reset", "compute_mode"], value: object) -> list[str]:
    return [gpu["bus_id"] for gpu in host.gpus if gpu[key] == value]


def _cuda(host: Host) -> Iterator[Fault]:
    driver = host.facts["driver"]
    if cards := _cards_with(host, "needs_reset", True):
        yield Fault("cuda", f"the card at {', '.join(cards)} needs a reset", _REBOOT, _RELOADS, "reset")
    if licence := driver["smi"].get("unlicensed"):
        fix = "See journalctl -u nvidia-gridd, and the client's token in /etc/nvidia/ClientConfigToken."
        yield Fault("cuda", f"the vGPU has no licence ({licence}), so CUDA slows down and then stops", fix)
    if driver["cuda"] is None:
        yield NO_UVM
    elif (failure := failures.describe(driver["cuda"])) and not _awaits_instances(driver["smi"], driver["cuda"]):
        yield Fault("cuda", f"CUDA does not start: {failure[0]}", failure[1], _RELOADS)


def _awaits_instances(smi: Smi, started: CudaOutcome) -> bool:
    """Cards in MIG mode show CUDA no device until they are split, which the class's layout judges."""
    bare = all(gpu["mig"] and not gpu.get("devices") for gpu in smi["gpus"])
    return bare and started.get("code") == failures.NO_DEVICE


def default_mode(cards: list[str]) -> list[str]:
    return ["nvidia-smi", "-i", ",".join(cards), "--compute-mode=DEFAULT"]


def unshareable(host: Host, node_class: NodeClass | None) -> list[str]:
    """Name the cards that take one process, where the class puts several pods on each."""
    return _cards_with(host, "compute_mode", "Exclusive_Process") if node_class and node_class.shares_contexts else []


def _handed_out_in_error(host: Host, node_class: NodeClass) -> Iterator[Fault]:
    """A plugin hands out every card that the driver has."""
    for address, reason in host.left_out.items():
        gpu = card_kinds.listed_as(address, host.facts["driver"]["smi"]["gpus"])
        if gpu and not (reason == card_kinds.DGX_DISPLAY and node_class.skips_dgx_display):
            fix = (
                f"Keep the driver off it: put `options nvidia NVreg_ExcludedGpus={gpu['uuid']}` in a file under "
                "/etc/modprobe.d, or bind it to vfio-pci. Then reboot."
            )
            yield Fault("module", f"pods would get the card at {address}, although {reason}", fix)


def of_cards(host: Host, maker: Maker, node_class: NodeClass | None, node: Data | None) -> Iterator[Fault]:
    """From the bus up to CUDA. Only the first is sure to be true, since each layer rests on those before."""
    yield from _count(host, maker, node)
    for layer, error in maker.faults(maker.cards(host.facts, host.left_out)).items():
        found, __, fix = str(error).partition("\n")
        yield Fault(layer, found.rstrip("."), fix)
    if not maker.needs("nvidia_driver"):
        return
    for judge in (_pci, _module, _nvml, _fabric, _cuda):
        yield from judge(host)
    yield from _handed_out_in_error(host, node_class) if node_class else ()
    if node_class and (cards := _cards_with(host, "compute_mode", "Prohibited")):
        fix = f"Pods would get it all the same. Take the node out, or run: {' '.join(default_mode(cards))}"
        yield Fault("cuda", f"the card at {', '.join(cards)} is in the compute mode Prohibited", fix, _RELOADS)
    if cards := unshareable(host, node_class):
        found = f"the card at {', '.join(cards)} is in the compute mode Exclusive_Process, so only one pod can use it"
        yield Fault("cuda", found, f"Run site.yml, or: {' '.join(default_mode(cards))}", ("compute_mode",))


def of_runtime(host: Host, needs_nvidia: bool, node_class: NodeClass | None) -> Fault | None:
    try:
        name = runtime_choice.choose(host, None)
    except FleetError:
        return None  # one that we can't read, which kubelet's state will show if it is broken
    if name == "none":
        return None
    loaded = host.facts["runtime"][name]["loaded"]
    if not loaded:
        return Fault("runtime", f"{name} does not answer", f"See journalctl -u {name.replace('-', '')}. {RUN_SITE}")
    if not needs_nvidia:
        return None
    nvidias = runtime_choice.nvidia_runtimes(loaded)
    if (
        not nvidias
        and (node_class or not host.facts["toolkit"]["has_cdi_devices"])
        and not host.facts["toolkit"]["cdi"]
    ):
        return Fault("runtime", f"{name} has no nvidia runtime", RUN_SITE)
    if node_class and not toolkit.working_version(host):
        return Fault("runtime", "the container toolkit does not work", RUN_SITE)
    if error := toolkit.config_fault(host):
        found, __, fix = str(error).partition("\n")
        return Fault("runtime", found.rstrip("."), fix)
    wants_default = node_class and node_class.default_runtime == "nvidia" and host.settings["gpu_runtime_default"]
    if wants_default and loaded["default"] not in nvidias:
        return Fault("runtime", f"the default runtime of {name} is {loaded['default']}, not nvidia", RUN_SITE)
    return None


def sickness_of(host: Host, node: Data | None) -> Sickness | None:
    """Say why new GPU pods must keep off the node, if they must: a sick card, or whatever else stops CUDA.

    A sick card often stops CUDA too, and that then counts only if it takes a reboot.
    """
    sick, fault = sickness.of_cards(host, node), next(of_cards(host, host.maker, host.node_class, node), None)
    if fault is None or (sick and (fault.remedy != "reboot" or sick.remedy != "reset")):
        return sick
    finding: Finding = {
        "card": None,
        "code": f"BrokenAt{fault.layer.title()}",
        "severity": "fatal",
        "remedy": fault.remedy,
        "evidence": fault.evidence,
    }
    return Sickness(host, node, [*(sick.fatal if sick else []), finding], fault.fix)


def require(host: Host, node: Data | None, node_class: NodeClass | None) -> None:
    """Raise unless the cards are sound and can run CUDA now."""
    if sick := sickness.of_cards(host, node):
        raise sick.error()
    if fault := next(of_cards(host, host.maker, node_class, node), None):
        raise fault.error()
    if unknown := sickness.still_unknown(host, node):
        raise unknown
