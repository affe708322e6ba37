"""Chooses the hosts whose modules are built before the installer runs: once for all, and while the nodes serve."""

from collections import Counter

from ...values import Data, numbers
from ..model import Disturbs, Host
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


def assign(hosts: list[Host], plans: dict[str, Data]) -> None:
    """A host that serves nothing and has no like would gain nothing."""
    able = [host for host in hosts if host.settings["driver_share_build"] and _is_able(host, plans[host.name])]
    alike = Counter(_likeness(host, plans[host.name]) for host in able)
    for host in able:
        plan = plans[host.name]
        if not plan["serving"] and alike[_likeness(host, plan)] == 1:
            continue
        if doubt := _doubt(host, plan):
            plan["notes"].append(f"The installer builds the module here, when this host's turn comes, since {doubt}.")
        else:
            plan["nvidia_driver"]["prebuild"] = _recipe(host, plan["nvidia_driver"])


def _is_able(host: Host, plan: Data) -> bool:
    layer = plan["nvidia_driver"]
    return "install" in layer["steps"] and "installer" in layer and numbers(layer["version"])[0] >= _FIRST_BRANCH


def _likeness(host: Host, plan: Data) -> tuple[str, ...]:
    """As far as the facts tell. The hosts compare their headers and compilers when they have them."""
    layer = plan["nvidia_driver"]
    return layer["version"], layer["module_type"], layer["kernel"], host.facts["system"]["machine"]


def _doubt(host: Host, plan: Data) -> str:
    if unknown := [flag for flag in host.settings["driver_extra_args"] if flag not in _HARMLESS]:
        return f"{unknown[0].partition('=')[0]} in gpu_driver_extra_args may change the module"
    if (
        plan["serving"]
        and "prerequisites" in plan["nvidia_driver"]["steps"]
        and host.reload_disturbs > Disturbs.NOTHING
    ):
        return "installing what the build needs could cut running containers off from their GPUs"
    return ""


def _recipe(host: Host, layer: Data) -> Data:
    driver, version = host.facts["driver"], layer["version"]
    kernels = list(dict.fromkeys([layer["kernel"], driver["next_boot"]]))
    return {
        **{key: layer[key] for key in ("version", "module_type", "installer")},
        "certificate": host.settings["driver_signing_certificate"],
        "compilers": {release: driver["kernels"][release]["compiler"] for release in kernels},
        "files": {
            path: text for path, text in layer.get("files", {}).items() if path in (kernel.SIGNING, kernel.COMPILER)
        },
        "tarballs": [
            {"kernel": release, "dest": f"/var/cache/gpufleet/nvidia-module-{version}-{release}.tar.gz"}
            for release in kernels
        ],
        "flags": ["--silent", "--no-kernel-modules", "--no-dkms", "--no-x-check", *host.settings["driver_extra_args"]],
        # An installer that brings no module unloads none.
        "unload": driver["modules"],
    }
