"""Plans what building the module takes: prerequisites, the kernel's compiler, signing, and freeing the cards."""

import re

from ....module_utils import records
from ....module_utils.store import BLACKLISTING_RECORD, OLD_MODULE_RECORD
from ...model.errors import FleetError
from ...model.layer import OURS, Disturbs
from ...model.roles import DriverData, DriverLayer, DriverMethod
from ...model.values import numbers
from ..common import compatibility, packages, repositories, systems
from ..common.host import Host
from . import state

BLACKLIST = "/etc/modprobe.d/gpufleet-blacklist.conf"
SIGNING = "/etc/dkms/framework.conf.d/gpufleet.conf"
COMPILER = "/etc/dkms/nvidia.conf"

_BLACKLIST = f"""{OURS}: these would claim the cards before NVIDIA's driver.
blacklist nouveau
blacklist nova
blacklist nova_core
blacklist nova_drm
options nouveau modeset=0
"""
# DKMS sources this after the driver's own dkms.conf.
_COMPILER = rf"""{OURS}: build with the compiler that built the kernel at hand.
gpufleet_cc=$(sed -n 's/^CONFIG_CC_VERSION_TEXT="[^ ]*\(gcc-[0-9]*\) .*/\1/p' "$kernel_source_dir/.config" 2>/dev/null)
if command -v "$gpufleet_cc" >/dev/null; then MAKE[0]="${{MAKE[0]}} CC=$gpufleet_cc"; fi
"""
_FIRST_TO_CHOOSE_ITS_COMPILER = "550.144.03"


def initramfs(host: Host) -> DriverData:
    """Name the images that matter. A host that has no tool for them has none."""
    tool, kernels = host.facts["driver"]["initramfs_tool"], sorted(host.facts["driver"]["kernels"])
    return {"initramfs": {"tool": tool, "kernels": kernels}} if tool else {}


def renew_initramfs(host: Host, layer: DriverLayer) -> None:
    """A copy of the old module would load first at the next boot, and not fit the new libraries.

    dracut can put one in. NVIDIA's installer would see to that only from 545 on, and only if it brings the module.
    """
    if not layer.has("initramfs") and (images := initramfs(host)):
        layer.write(host, OLD_MODULE_RECORD, records.as_text())
        text = "rebuild the initramfs if it has a copy of the old module"
        layer.add("initramfs", text, data={**images, "old_module_record": OLD_MODULE_RECORD})


def _in_the_way(host: Host) -> bool:
    """nouveau or nova is worth no reboot if it has none of our cards. While it stays loaded, it takes none."""
    rivals = host.facts["driver"]["rivals"]
    return bool(state.other_drivers(host) or (rivals and not any(rivals.values()) and state.fault(host)))


def nouveau_flags(host: Host) -> list[str]:
    """The installer would stop if nouveau has any device, even a card that is left out."""
    return ["--no-nouveau-check"] if "nouveau" in host.facts["driver"]["rivals"] and not _in_the_way(host) else []


def free_cards(host: Host, layer: DriverLayer, installing: bool) -> None:
    rivals, bound, in_the_way = host.facts["driver"]["rivals"], state.other_drivers(host), _in_the_way(host)
    unknown = [name for name in bound if not re.match("nouveau|nova", name, re.I)]
    if unknown:
        raise FleetError(f"A card is bound to the driver {unknown[0]}.", "Unbind it, and keep it from binding at boot.")
    names = " and ".join(rivals or bound or ("nouveau", "nova"))
    own, images = host.facts["own_files"], initramfs(host)
    # One that is not loaded today may be after the next kernel update.
    if in_the_way or (images and BLACKLISTING_RECORD in own) or (installing and own.get(BLACKLIST) != _BLACKLIST):
        files = {**({BLACKLISTING_RECORD: records.as_text()} if images else {}), BLACKLIST: _BLACKLIST}
        text = f"disable {names}" + (" and rebuild the initramfs" if images else "")
        layer.add("blacklist", text, data={**images, "blacklist": files, "blacklisting_record": BLACKLISTING_RECORD})
    if not in_the_way:
        return
    if rivals and not any(rivals.values()):
        layer.add("unload", f"unload {names}, which nothing is using", data={"rivals": list(rivals)})
    else:
        layer.add("reboot", f"reboot, because {names} is in use", Disturbs.REBOOT)


def prerequisites(host: Host, layer: DriverLayer, version: str, kernels: list[str]) -> None:
    system, running = systems.of(host.facts["system"]), host.facts["system"]["kernel"]
    needed = packages.missing(host, system.build_packages)
    for kernel in kernels:
        found = host.facts["driver"]["kernels"][kernel]
        remedy = "The module must be built with the kernel's own compiler. Add a package source that has it."
        needed |= packages.missing(host, filter(None, [found["compiler"]]), remedy)
        if found["compiler"] and compatibility.is_before(version, _FIRST_TO_CHOOSE_ITS_COMPILER):
            _choose_compiler(host, layer)
        remedy = (
            f"The driver can't be built without the headers of the running kernel, {kernel}. Add a package source "
            "that still has them, such as a vault, or upgrade the kernel and reboot. It is never upgraded for you."
            if kernel == running
            else f"The next boot is into kernel {kernel}, which would have no driver. Add a package source that has "
            "its headers, or remove that kernel."
        )
        if not found["headers"]:
            needed[system.headers(kernel)] = remedy
        # EPEL's DKMS needs this, and unless it is given a version it brings the newest kernel.
        if system.is_rpm and numbers(system.release) >= (9,) and "dkms" in needed and kernel == kernels[-1]:
            needed[system.headers(kernel).replace("=", "-matched=")] = remedy
    # Debian's headers meta-package follows kernel updates, so DKMS can rebuild. Ubuntu's comes with its kernel.
    flavour = re.search(r"-([a-z][\w-]*)$", running) if system.family == "debian" else None
    without = "After a kernel update, install its headers yourself, or DKMS can't rebuild the driver."
    optional = packages.missing(host, [f"linux-headers-{flavour.group(1)}"] if flavour else [], without)
    if needed or optional:
        lacking = [each for each in kernels if system.headers(each) in needed or "dkms" in needed]
        sources = [
            *repositories.for_dkms(host),
            *(v for each in lacking for v in repositories.kernel_vault(host, each)),
        ]
        layer.data["prerequisites"] = packages.work(host, layer, needed, sources, optional=optional)
    if needed:
        layer.add("prerequisites", f"install {', '.join(needed).replace('=', ' ')}", host.reload_disturbs)


def _choose_compiler(host: Host, layer: DriverLayer) -> None:
    if COMPILER in host.facts["own_files"] and not host.wrote(COMPILER):
        layer.notes.append(
            f"{COMPILER} is yours, so it is for you to make later DKMS builds use the kernel's compiler."
        )
    else:
        layer.write(host, COMPILER, _COMPILER)


def takes_ubuntus_signed_modules(host: Host, method: DriverMethod) -> bool:
    """Ubuntu ships them ready-made for each of its kernels, so Secure Boot needs no key of the user's."""
    settings, system = host.settings, host.facts["system"]
    unaided = system["signed_modules_only"] and not (
        settings["gpu_driver_signing_key"] or settings["gpu_driver_packages"]
    )
    return bool(unaided and method == "distribution" and "ubuntu" in system["family"])


def require_signature(host: Host, layer: DriverLayer, method: DriverMethod) -> None:
    """Stop a build whose module the kernel would not load, before the old driver is touched."""
    settings = host.settings
    own_flag = "--module-signing-secret-key" in " ".join(settings["gpu_driver_extra_args"])
    by_hand = own_flag if method == "runfile" else settings["gpu_driver_packages"]
    if host.facts["system"]["signed_modules_only"] and not settings["gpu_driver_signing_key"] and not by_hand:
        ubuntu = "ubuntu" in host.facts["system"]["family"]
        signed = "set gpu_driver_method=distribution for Ubuntu's signed driver"
        signed = signed if ubuntu else "install your distribution's signed driver, which is then adopted"
        layer.refuse(
            "This kernel loads only signed modules (Secure Boot), so the driver would build and then not load.",
            "Set gpu_driver_signing_key and gpu_driver_signing_certificate to an enrolled pair, "
            f"{signed}, or turn Secure Boot off.",
        )


def signing(host: Host, layer: DriverLayer) -> list[str]:
    """Hand the user's key to DKMS, and return the installer's flags for it."""
    key, certificate = host.settings["gpu_driver_signing_key"], host.settings["gpu_driver_signing_certificate"]
    if not key and not certificate:
        return []
    found = host.facts["signing"]
    if not key or not certificate:
        raise FleetError("Only one of gpu_driver_signing_key and gpu_driver_signing_certificate is set.", "Set both.")
    if found["missing"]:
        raise FleetError(f"{found['missing'][0]} is not on this host.", "Put it there; it is never copied for you.")
    if found["is_pem"]:
        raise FleetError(
            f"{certificate} is in PEM form, and must be DER.", "Convert it with openssl x509 -outform DER."
        )
    if host.facts["system"]["signed_modules_only"] and not found["enrolled"]:
        if found["answer"] == "mokutil is not installed":
            raise FleetError(
                f"This kernel loads only signed modules, and it takes mokutil to tell whether it trusts {certificate}.",
                "Install mokutil.",
            )
        if "EFI variables are not supported" in found["answer"]:
            raise FleetError(
                f"This kernel loads only signed modules, and without UEFI {certificate} can't be enrolled.",
                "If it is built into the kernel, sign through gpu_driver_extra_args; or turn module.sig_enforce off.",
            )
        raise FleetError(
            f"The kernel would not trust modules signed for {certificate}. mokutil: {found['answer']}",
            f"Run mokutil --import {certificate}, and confirm it at the console during the next boot.",
        )
    only = systems.of(host.facts["system"]).dkms_key
    if only and only != (key, certificate):
        raise FleetError(
            f"This system's DKMS signs only with {only[0]}, so its next rebuild would not load.",
            f"Put your pair at {only[0]} and {only[1]}, and name those.",
        )
    if not only and layer.write(host, SIGNING, f"{OURS}.\nmok_signing_key={key}\nmok_certificate={certificate}\n"):
        layer.add("signing", f"have DKMS sign its modules with {key}")
    return [f"--module-signing-secret-key={key}", f"--module-signing-public-key={certificate}"]
