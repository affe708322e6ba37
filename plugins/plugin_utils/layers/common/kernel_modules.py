"""Plans the packages with those of the kernel's own modules that a lean image leaves out."""

import re

from ...model.errors import FleetError
from ...model.roles import DriverLayer, KubeadmLayer
from ...model.work import WantedPackages
from . import packages, repositories, systems
from .host import Host


def require(host: Host, layer: DriverLayer | KubeadmLayer, purposes: dict[str, str]) -> None:
    """See that the running kernel has the modules, and the one that boots next. `purposes` says who needs each."""
    wanted: WantedPackages = {}
    sources, kernels = [], host.facts["driver"]["kernels"]
    missing = [
        (name, release) for name in purposes for release in kernels if name in kernels[release]["missing_modules"]
    ]
    for name, release in missing:
        purpose = purposes[name]
        if not (package := systems.of(host.facts["system"]).package_with(name, release)):
            raise FleetError(f"Kernel {release} has no module {name}, which {purpose} needs.", "Boot one that has it.")
        wanted[package] = (
            f"It has the module {name}, which {purpose} needs. Add a package source that still has it, or upgrade the "
            "kernel and reboot."
        )
        sources += repositories.kernel_vault(host, release)
    if not wanted:
        return
    # On Ubuntu a meta-package brings them with each later kernel. That of the generic kernel does so anyway.
    flavour = re.search(r"-(?!generic)([a-z][\w-]*)$", host.facts["system"]["kernel"])
    meta = [f"linux-modules-extra-{flavour[1]}"] if flavour and "ubuntu" in host.facts["system"]["family"] else []
    optional = packages.missing(host, meta, "After a kernel update, run this again before you reboot.")
    work = packages.work(host, layer, wanted, sources, optional=optional)
    needers = " and ".join(dict.fromkeys(purposes[name] for name, __ in missing))
    text = f"install {', '.join(wanted).replace('=', ' ')}, for {needers}"
    layer.add("kernel_modules", text, host.reload_disturbs, data={"kernel_modules": work})
