"""Plans the NVIDIA driver: keep it, load it, build it for another kernel, install one, or remove it."""

from ....module_utils import store
from ...model import cards as card_kinds
from ...model.errors import FleetError
from ...model.layer import Disturbs
from ...model.roles import DriverLayer, DriverPlan
from ..common import compatibility, kernel_modules
from ..common.host import Host
from ..cuda import planner as cuda
from . import choice, fabric, gpudirect, holders, install, kernel, removal, services, state

_FOR_GRACE = {"init_on_alloc": "0", "memhp_default_state": "online_movable"}


def plan(host: Host, layer: DriverLayer) -> None:
    if host.settings["gpu_driver_state"] == "absent":
        removal.plan(host, layer)
        return
    if not host.cards:
        passed = " that is not passed through to a virtual machine or ignored" if host.facts["cards"] else ""
        raise FleetError(
            f"This host has no NVIDIA card{passed} (PCI class 0300 or 0302), so it can't be a GPU node.",
            "Remove its gpu_class to make it a plain worker, or check that the card is seated and powered.",
        )
    _note_oddities(host, layer)
    chosen = choice.choose(host)
    driver = host.facts["driver"]
    modules = ["nvidia", "nvidia_uvm", *holders.gpudirect_modules(host)]
    layer.data.update({"version": chosen.version, "modules": modules})
    kernel.free_cards(host, layer, installing=bool(chosen.why))
    if not chosen.why and driver["loaded"] not in ("", chosen.version):
        kernel.renew_initramfs(host, layer)
        text = f"reboot, because driver {chosen.version} is installed but {driver['loaded']} is loaded"
        layer.add("reboot", text, Disturbs.REBOOT)
    layer.data["kernel"] = driver["next_boot"] if layer.has("reboot") else host.facts["system"]["kernel"]
    if not _fits(host, layer, chosen):
        return

    if driver["root"]:  # the GPU Operator's container loads it, and runs its services
        gpudirect.plan(host, layer)
        return
    require_modules(host, layer, chosen)
    if chosen.why:
        install.plan(host, layer, chosen)
        layer.data["relink"] = host.facts["services"]["gpufleet-dev-char"]["active"]
    else:
        _keep(host, layer, chosen.version)
    services.persistence(host, layer, chosen)
    fabric.plan(host, layer, chosen)
    services.cdi(host, layer, chosen.version)
    holders.restore(host, layer)
    gpudirect.plan(host, layer)
    if store.OLD_MODULE_RECORD in host.facts["own_files"] or (chosen.why and (driver["loaded"] or driver["on_disk"])):
        kernel.renew_initramfs(host, layer)


def require_modules(host: Host, layer: DriverLayer, chosen: choice.Choice) -> None:
    purposes = dict.fromkeys(gpudirect.kernel_modules(host), "RDMA")
    if host.facts["switch_bridges"] and host.settings["gpu_driver_fabric_manager"]:
        purposes |= dict.fromkeys(fabric.MODULES, "Fabric Manager")
    elif chosen.why and install.tests_modules(chosen.version) and "ubuntu" in host.facts["system"]["family"]:
        purposes["drm_kms_helper"] = f"driver {chosen.version}"
    kernel_modules.require(host, layer, purposes)


def _note_oddities(host: Host, layer: DriverLayer) -> None:
    facts = host.facts
    layer.notes += [
        f"The {card['model']} at {card['address']} is left out, since {host.left_out[card['address']]}."
        for card in facts["cards"]
        if card["address"] in host.left_out
    ]
    if strays := sorted(set(host.settings["gpu_ignore_cards"]) - {card["address"] for card in facts["cards"]}):
        layer.notes.append(f"gpu_ignore_cards has {', '.join(strays)}, where this host has no NVIDIA card.")
    unset = [f"{key}={value}" for key, value in _FOR_GRACE.items() if facts["system"]["memory_settings"][key] != value]
    if unset and any(map(card_kinds.is_grace_attached, host.cards)):
        layer.notes.append(
            f"NVIDIA asks for the kernel parameters {' '.join(unset)} on Grace systems, where the cards' memory joins "
            "the system's. Add them to the kernel's command line, and reboot."
        )
    for model in sorted({card["model"] for card in host.cards if not compatibility.is_known(card)}):
        layer.notes.append(f"{model} is newer than our tables, so the driver is not checked against it.")
    if facts["driver"]["dkms"]["error"]:
        layer.notes.append(
            f"dkms status fails, which can break the next kernel update: {facts['driver']['dkms']['error']} "
            + install.mend_dkms(host)
        )


def _fits(host: Host, layer: DriverLayer, chosen: choice.Choice) -> bool:
    version, present = chosen.version, state.present(host)
    subject = f"Driver {version}" if chosen.named or not present else f"The installed driver, {version},"
    misfits = []
    if chosen.why or state.fault(host):
        misfits = compatibility.card_misfits(version, host.cards)
        misfits += compatibility.kernel_misfits(version, layer.data["kernel"])
    for found, fits in misfits:
        layer.refuse(f"{subject} {found}.", f"Set gpu_driver_version to {fits}{'' if present else ', or unset it'}.")
    return cuda.judge(host, layer, version, subject) and not misfits


def _keep(host: Host, layer: DriverLayer, version: str) -> None:
    driver = host.facts["driver"]
    if driver["loaded"] and state.fault(host) and not layer.steps and not state.is_slow(host):
        raise FleetError(
            f"Driver {version} is loaded, but {state.fault(host)}.",
            "Look for NVRM and Xid lines in dmesg. A card that has fallen off the bus needs a power cycle.",
        )
    name = state.dkms_name(host, version)
    if name:
        kernel.signing(host, layer)
    elif driver["runfile"] and not driver["dkms"]["error"]:
        layer.notes.append(f"Driver {version} works, but DKMS does not have it, so a kernel update will break it.")
    _build_missing_modules(host, layer, version, name)
    if not driver["loaded"]:
        layer.add("load", f"load driver {version}, which is installed")
    elif "nvidia_uvm" not in driver["modules"]:
        layer.add("load", "load nvidia_uvm, without which CUDA can't start")
    if layer.has("load"):
        layer.data["relink"] = host.facts["services"]["gpufleet-dev-char"]["active"]


def _build_missing_modules(host: Host, layer: DriverLayer, version: str, name: str | None) -> None:
    driver = host.facts["driver"]
    needed_now = layer.data["kernel"] if layer.has("reboot") or not driver["loaded"] else None
    builds = []
    for release in dict.fromkeys([layer.data["kernel"], driver["next_boot"]]):
        if driver["kernels"][release]["module"] == version or release not in (needed_now, driver["next_boot"]):
            continue
        if name and (release == needed_now or state.is_ours(host)):
            builds.append(release)
        elif release == needed_now:
            raise FleetError(
                f"The plan is to reboot into kernel {release}, which has no module of driver {version}.",
                "Install one for it, or make the running kernel the default.",
            )
        else:
            remedy = f" Install its headers and run: dkms install {name} -k {release}" if name else ""
            layer.data["lost_at_boot"] = (
                f"The next boot is into kernel {release}, which has no module of the driver.{remedy}"
            )
            layer.notes.append(layer.data["lost_at_boot"])
    if name and builds:
        kernel.prerequisites(host, layer, version, builds)
        commands = [["dkms", "install", name, "-k", release] for release in builds]
        layer.add(
            "build",
            f"build driver {version} for kernel {' and '.join(builds)}, which lacks it",
            data={"builds": commands},
        )


def for_next_boot(host: Host) -> DriverPlan:
    """Plan only what the kernel that boots next needs, after somebody else has changed the host."""
    driver, layer = host.facts["driver"], DriverLayer()
    version, release = driver["library"], driver["next_boot"]
    if host.cards and version and driver["kernels"][release]["module"] != version:
        if not (name := state.dkms_name(host, version)):
            raise FleetError(
                f"Kernel {release} boots next. It has no module of driver {version}, and DKMS can't build one.",
                "Have your tasks install one, or make another kernel the default. The host was not rebooted.",
            )
        kernel.prerequisites(host, layer, version, [release])
        layer.add(
            "build",
            f"build driver {version} for kernel {release}",
            data={"builds": [["dkms", "install", name, "-k", release]]},
        )
    if layer.refusals:
        raise FleetError("\n".join(layer.refusals))
    return {**layer.data, "version": version, "kernel": release, "steps": layer.names}
