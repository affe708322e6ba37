"""Plans installing a driver, from NVIDIA's .run file or from packages."""

from collections.abc import Sequence

from ...model import pins
from ...model.errors import FleetError
from ...model.layer import OURS
from ...model.roles import DriverLayer
from ...model.settings import SettingName
from ...model.work import NeededFile, PackageWork
from ..common import compatibility, packages, repositories, systems
from ..common.host import Host
from . import choice, holders, kernel, state

PIN = "/etc/apt/preferences.d/gpufleet-nvidia"

_HOW = {"runfile": "with DKMS", "nvidia": "from NVIDIA's packages", "distribution": "from the distribution's packages"}
_NVIDIAS_PACKAGES = {"open": "nvidia-open", "proprietary": "cuda-drivers"}


def plan(host: Host, layer: DriverLayer, chosen: choice.Choice) -> None:
    driver, version = host.facts["driver"], chosen.version
    if driver["dkms"]["error"]:
        raise FleetError(
            f"dkms status fails, so no install could be checked: {driver['dkms']['error']}", mend_dkms(host)
        )
    kind, reason = choice.module_type(host, version)
    if not (ready_made := kernel.takes_ubuntus_signed_modules(host, chosen.method)):
        kernel.require_signature(host, layer, chosen.method)
    signing = kernel.signing(host, layer)
    kernels = list(dict.fromkeys([layer.data["kernel"], driver["next_boot"]]))
    if not ready_made:
        kernel.prerequisites(host, layer, version, kernels)
    disturbs = holders.release(host, layer)

    packaged = state.packages(host)
    # dnf does not trade one driver's packages for another's by itself.
    in_the_way = chosen.method == "runfile" or driver["runfile"] or systems.of(host.facts["system"]).is_rpm
    if packaged and in_the_way:
        work = packages.work(host, layer, {}, remove=packaged)
        layer.add(
            "remove_packages", f"remove the packages {', '.join(packaged)}", disturbs, data={"remove_packages": work}
        )
    if driver["runfile"] and (packaged or chosen.method != "runfile"):
        layer.add("uninstall", "uninstall the .run driver", disturbs)
    # The installer unloads the old modules itself, and only once it knows that it can go on.
    unknown_to_it = [name for name in driver["modules"] if name == "nvidia_fs"]
    layer.data["unload"] = driver["modules"] if packaged or chosen.method != "runfile" else unknown_to_it

    source(host, layer, chosen, kind, signing)
    how = "from Ubuntu's signed packages" if ready_made else _HOW[chosen.method]
    replacing = f", replacing {driver['loaded']}" if driver["loaded"] else ""
    text = "; ".join(
        filter(None, [f"install driver {version} ({kind} modules) {how}{replacing}, {chosen.why}", reason])
    )
    layer.data["replaces"] = bool(state.present(host)) and not state.fault(host)
    layer.add(
        "install", text, disturbs, data={"method": chosen.method, "module_type": kind, "sweep": driver["prebuilt"]}
    )
    if len(kernels) > 1 and not ready_made:
        # Packages name their DKMS module in several ways, and have often built it already.
        command = ["install", f"nvidia/{version}"] if chosen.method == "runfile" else ["autoinstall"]
        text = f"build it for kernel {kernels[1]} too, which boots next"
        layer.add("build", text, data={"builds": [["dkms", *command, "-k", kernels[1]]]})
    # The old one stays on record, as it is still there if the install fails.
    old = [driver["library"]] if state.is_ours(host) and driver["library"] not in ("", version) else []
    state.remember(host, layer, {"method": chosen.method, "versions": [*old, version]})


def source(host: Host, layer: DriverLayer, chosen: choice.Choice, kind: str, signing: Sequence[str] = ()) -> None:
    if chosen.method == "runfile":
        _runfile(host, layer, chosen.version, [*compatibility.module_type_flags(chosen.version, kind), *signing])
    else:
        layer.data["packages"] = _packages(host, layer, chosen, kind)


def mend_dkms(host: Host) -> str:
    leftovers = host.facts["driver"]["dkms"]["leftovers"]
    return f"Delete {', '.join(leftovers)}, whose source is gone." if leftovers else "Mend DKMS."


def tests_modules(version: str) -> bool:
    """The installer loads every module as a test, nvidia-drm included. Before 550 it can't be told not to."""
    return compatibility.is_before(version, "550")


def _runfile(host: Host, layer: DriverLayer, version: str, flags: list[str]) -> None:
    settings = host.settings
    name = f"NVIDIA-Linux-{host.facts['system']['machine']}-{version}.run"
    source: NeededFile
    if settings["gpu_driver_file"]:
        source = {"file": settings["gpu_driver_file"], "variable": "gpu_driver_file"}
    elif settings["gpu_driver_url"]:
        source = {"url": settings["gpu_driver_url"], "variable": "gpu_driver_url"}
    else:
        source = {"url": f"{settings['gpu_driver_mirror']}/{version}/{name}", "variable": "gpu_driver_mirror"}
    own_file = settings["gpu_driver_file"] or settings["gpu_driver_url"]
    by_version = None if settings["gpu_driver_checksum"] or own_file else settings["gpu_driver_checksums"].get(version)
    source["sha256"] = settings["gpu_driver_checksum"] or by_version or (None if own_file else pins.sha256(name))
    variable: SettingName = "gpu_driver_checksums" if by_version else "gpu_driver_checksum"
    source.update({"checksum_variable": variable, "dest": f"/var/cache/gpufleet/nvidia-driver-{version}.run"})
    layer.needs_files.append(source)
    compiler = host.facts["driver"]["kernels"][layer.data["kernel"]]["compiler"]
    untested = [] if tests_modules(version) else ["--skip-module-load"]
    # It would rebuild any initramfs that has nouveau, blacklisted or not. kernel.py plans what is needed.
    flags = [*untested, *([] if compatibility.is_before(version, "545") else ["--no-rebuild-initramfs"]), *flags]
    flags += kernel.nouveau_flags(host)
    layer.data.update(
        {
            "installer": source["dest"],
            "flags": ["--silent", "--dkms", "--no-x-check", *flags, *settings["gpu_driver_extra_args"]],
            "environment": {"CC": compiler} if compiler else {},
        },
    )


def _packages(host: Host, layer: DriverLayer, chosen: choice.Choice, kind: str) -> PackageWork:
    system, version = systems.of(host.facts["system"]), chosen.version
    pattern = f"{version}-*" if "." in version else f"{version}.*"
    own = dict.fromkeys(host.settings["gpu_driver_packages"], "Check gpu_driver_packages.")
    if chosen.method == "nvidia":
        if not system.is_rpm:
            # It makes apt take the dependencies at that version too, and keeps unattended upgrades off them.
            names = "*nvidia* cuda-drivers* libcuda* libnv* libxnvctrl*"
            layer.write(host, PIN, f"{OURS}.\nPackage: {names}\nPin: version {pattern}\nPin-Priority: 1001\n")
        remedy = "Set gpu_driver_version to one that NVIDIA's repository has for this system, or check gpu_cuda_mirror."
        wanted = own or {f"{_NVIDIAS_PACKAGES[kind]}={pattern}": remedy}
        return packages.work(host, layer, wanted, [repositories.nvidia(host)])
    if not own and not system.driver_packages:
        raise FleetError(
            f"{host.facts['system']['name']} has no NVIDIA driver of its own.",
            "Set gpu_driver_method to nvidia or runfile, or name packages in gpu_driver_packages.",
        )
    remedy = "Enable non-free or restricted in the host's apt sources, or set gpu_driver_version to what they have."
    branch = version.partition(".")[0]
    if kernel.takes_ubuntus_signed_modules(host, chosen.method):
        return _ubuntus_signed(host, layer, f"{branch}-server{'-open' * (kind == 'open')}", pattern, remedy)
    wanted = own or {f"{name.format(branch)}={pattern}": remedy for name in system.driver_packages[kind]}
    return packages.work(host, layer, wanted, hold_version=pattern.rstrip("*"))


def _ubuntus_signed(host: Host, layer: DriverLayer, series: str, pattern: str, remedy: str) -> PackageWork:
    """The modules' packages have their kernel's version, not the driver's."""
    kernels = dict.fromkeys([layer.data["kernel"], host.facts["driver"]["next_boot"]])
    no_modules = "Upgrade to a kernel that Ubuntu has signed modules of this driver for, or name another driver."
    wanted = {f"linux-modules-nvidia-{series}-{release}": no_modules for release in kernels}
    names = (f"nvidia-headless-no-dkms-{series}", f"nvidia-utils-{series.removesuffix('-open')}")
    wanted |= {f"{name}={pattern}": remedy for name in names}
    meta = f"linux-modules-nvidia-{series}-{layer.data['kernel'].split('-', 2)[-1]}"
    optional = packages.missing(host, [meta], "After a kernel update, install its signed modules yourself.")
    return packages.work(host, layer, wanted, hold_version=pattern.rstrip("*"), optional=optional)
