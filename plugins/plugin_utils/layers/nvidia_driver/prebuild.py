"""Chooses the hosts whose modules are built before the installer runs: once for all, and while the nodes serve."""

from collections import Counter

from ...model.layer import Disturbs
from ...model.plan import HostPlan
from ...model.roles import DriverPlan, ModuleBuild
from ...model.values import numbers
from ...model.work import PackageQuery, PackageSetup
from ..common.host import Host
from ..common.packages import query
from . import kernel

# Older installers name the flag otherwise, or load a module that they were told not to install.
_FIRST_BRANCH = 525
# Of the installer's flags, these are known to leave the modules as they are.
_HARMLESS = {
    "--accept-license",
    "--disable-nouveau",
    "--install-compat32-libs",
    "--install-libglvnd",
    "--no-backup",
    "--no-install-compat32-libs",
    "--no-install-libglvnd",
    "--no-nouveau-check",
    "--no-opengl-files",
    "--no-questions",
    "--no-wine-files",
    "--no-x-check",
    "--skip-module-load",
    "--ui=none",
}


def assign(hosts: list[Host], plans: dict[str, HostPlan]) -> None:
    """A host that serves nothing, replaces nothing and has no like would gain nothing."""
    installing = [host for host in hosts if "install" in plans[host.name]["nvidia_driver"]["steps"]]
    able = {h.name: h for h in installing if h.settings["gpu_driver_share_build"] and _is_able(plans[h.name])}
    alike = Counter(_likeness(host, plans[host.name]) for host in able.values())
    for host in installing:
        plan = plans[host.name]
        layer, doubt = plan["nvidia_driver"], _doubt(host, plan)
        gains = host.name in able and (plan["serving"] or layer["replaces"] or alike[_likeness(host, plan)] > 1)
        if gains and not doubt:
            layer["prebuild"] = _recipe(host, layer)
            if plan["serving"]:
                layer["prebuild"]["unpack_to"] = f"/var/cache/gpufleet/nvidia-module-{layer['version']}-installer"
            continue
        if gains:
            plan["notes"].append(f"The installer builds the module here, when this host's turn comes, since {doubt}.")
        if layer["replaces"] and _can_try(host, layer):
            layer["trial"] = {**_build(host, layer), "ahead": plan["serving"] and not _disturbs(host, plan)}


def _can_try(host: Host, layer: DriverPlan) -> bool:
    """dnf's packages are not unpacked beforehand, and ready-made modules are not built."""
    if kernel.takes_ubuntus_signed_modules(host, layer["method"]):
        return False
    return not _unknown_flags(host) if "installer" in layer else bool(layer["packages"]["manager"] == "apt")


def _is_able(plan: HostPlan) -> bool:
    layer = plan["nvidia_driver"]
    return "installer" in layer and numbers(layer["version"])[0] >= _FIRST_BRANCH


def _likeness(host: Host, plan: HostPlan) -> tuple[str, ...]:
    """As far as the facts tell. The hosts compare their headers and compilers when they have them."""
    layer = plan["nvidia_driver"]
    return layer["version"], layer["module_type"], layer["kernel"], host.facts["system"]["machine"]


def _unknown_flags(host: Host) -> list[str]:
    return [flag for flag in host.settings["gpu_driver_extra_args"] if flag not in _HARMLESS]


def _disturbs(host: Host, plan: HostPlan) -> bool:
    needs_packages = plan["serving"] and "prerequisites" in plan["nvidia_driver"]["steps"]
    return bool(needs_packages) and host.reload_disturbs > Disturbs.NOTHING


def _doubt(host: Host, plan: HostPlan) -> str:
    if unknown := _unknown_flags(host):
        return f"{unknown[0].partition('=')[0]} in gpu_driver_extra_args may change the module"
    if _disturbs(host, plan):
        return "installing what the build needs could cut running containers off from their GPUs"
    return ""


def _build(host: Host, layer: DriverPlan) -> ModuleBuild:
    files = layer.get("files", {})
    build: ModuleBuild = {
        "version": layer["version"],
        "module_type": layer["module_type"],
        "kernels": list(dict.fromkeys([layer["kernel"], host.facts["driver"]["next_boot"]])),
        "files": {path: text for path, text in files.items() if path in (kernel.SIGNING, kernel.COMPILER)},
    }
    return {**build, "installer": layer["installer"]} if "installer" in layer else build


def _recipe(host: Host, layer: DriverPlan) -> ModuleBuild:
    driver, version, build = host.facts["driver"], layer["version"], _build(host, layer)
    kernels = build["kernels"]
    return {
        **build,
        "certificate": host.settings["gpu_driver_signing_certificate"],
        "compilers": {release: driver["kernels"][release]["compiler"] for release in kernels},
        "tarballs": [
            {"kernel": release, "dest": f"/var/cache/gpufleet/nvidia-module-{version}-{release}.tar.gz"}
            for release in kernels
        ],
        "flags": [
            "--silent",
            "--no-kernel-modules",
            "--no-dkms",
            "--no-x-check",
            *kernel.nouveau_flags(host),
            *host.settings["gpu_driver_extra_args"],
        ],
        # An installer that brings no module unloads none.
        "unload": driver["modules"],
    }


def packages_to_stage(driver: DriverPlan, setup: PackageSetup) -> PackageQuery | None:
    """Describe the driver's packages that can be fetched before the node is drained."""
    works = list(filter(None, [driver.get("prerequisites"), driver.get("packages"), driver.get("fabric_packages")]))
    if not any(work["install"] for work in works):
        return None
    pins = {path: text for path, text in driver.get("files", {}).items() if path.startswith("/etc/apt/preferences.d/")}
    return {**query(works, setup["disable_sources"]), "pins": pins}
