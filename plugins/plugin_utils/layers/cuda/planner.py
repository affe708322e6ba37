"""Plans the CUDA toolkits, and checks each release that the user names against cards and driver."""

import re

from ....module_utils.facts.toolkits import CUDA
from ...model import pins
from ...model.errors import FleetError
from ...model.layer import OURS, AnyLayer
from ...model.roles import CudaLayer
from ...model.values import numbers
from ...model.work import NeededFile
from ..common import compatibility, cuda_releases, packages
from ..common.cuda_releases import minor
from ..common.host import Host

_GIB_EACH = 15  # the installer, its unpacked copy and the toolkit
_SEARCH_PATHS = {
    "/etc/profile.d/gpufleet-cuda.sh": f'{OURS}.\nexport PATH="{CUDA}/bin${{PATH:+:$PATH}}"\n',
    # Sorted first, so that the default's libraries win over those of the same name in other releases.
    "/etc/ld.so.conf.d/00-gpufleet-cuda.conf": f"{OURS}.\n{CUDA}/lib64\n",
}


def named(host: Host) -> dict[str, str]:
    """Return every release that must work here, with the variable that says so."""
    releases = dict.fromkeys(host.settings["gpu_cuda_toolkits"], "gpu_cuda_toolkits")
    return (
        {**releases, host.settings["gpu_cuda_version"]: "gpu_cuda_version"}
        if host.settings["gpu_cuda_version"]
        else releases
    )


def judge(host: Host, layer: AnyLayer, driver: str, subject: str) -> bool:
    """Say whether every named release runs on the cards, and on `driver` if there is one."""
    before = len(layer.refusals)
    for release, variable in named(host).items():
        for found, fits in compatibility.cuda_card_misfits(release, host.cards):
            layer.refuse(f"CUDA {release} {found}.", f"Set {variable} to {fits}.")
        misfits = compatibility.cuda_misfits(driver, {release: variable}) if driver else []
        for found, fits in misfits:
            layer.refuse(f"{subject} {found}.", f"Set gpu_driver_version to {fits}, or lower {variable}.")
        own = cuda_releases.own_driver(release)
        if own is None:
            layer.notes.append(f"CUDA {release} is not in our tables, so it is not fully checked against the driver.")
        elif driver and not misfits and compatibility.is_before(driver, own):
            layer.notes.append(
                f"CUDA {release} runs on driver {driver} only by minor-version compatibility. Its PTX and its newer "
                f"features need {own} or later."
            )
    return len(layer.refusals) == before


def plan(host: Host, layer: CudaLayer, check_driver: bool) -> None:
    """`check_driver` is for a run in which the driver's planner does not do that."""
    settings, state = host.settings, host.facts["cuda"]
    wanted = {minor(release): release for release in settings["gpu_cuda_toolkits"]}
    layer.data["releases"] = sorted({*state["releases"], *wanted}, key=numbers)
    if not wanted and not settings["gpu_cuda_default"]:
        return
    if check_driver:
        driver = host.facts["driver"]["on_disk"] or host.facts["driver"]["loaded"]
        judge(host, layer, driver, f"The installed driver, {driver},")
    if state["is_folder"]:
        raise FleetError(
            f"{CUDA} is a folder, where a link to the default release must go.", f"Rename it to {CUDA}-X.Y."
        )

    absent = [release for key, release in wanted.items() if key not in state["releases"]]
    if absent and state["free_gib"] < _GIB_EACH * len(absent):
        layer.refuse(
            f"Installing CUDA takes {_GIB_EACH * len(absent)} GiB, but {state['free_gib']} GiB are free under "
            "/usr/local or /var/cache.",
            "Make room, or leave gpu_cuda_toolkits unset: containers bring their own CUDA.",
        )
    for release in absent:
        layer.add("install", f"install CUDA {cuda_releases.whole(release)}, without its bundled driver")
    fetch(host, layer, absent)
    _default(host, layer, list(wanted), installing=bool(absent))


def fetch(host: Host, layer: CudaLayer, releases: list[str]) -> None:
    if not releases:
        return
    installers = [_installer(host, release) for release in releases]
    layer.needs_files += installers
    layer.data["installers"] = [need["dest"] for need in installers]
    if optional := packages.missing(host, ["libxml2"], "CUDA's installer may need libxml2.so.2 to start."):
        layer.data["packages"] = packages.work(host, layer, {}, optional=optional)


def _installer(host: Host, release: str) -> NeededFile:
    settings, key = host.settings, minor(release)
    own = settings["gpu_cuda_installers"].get(key)
    path = cuda_releases.installer_path(release, host.facts["system"]["machine"])
    need: NeededFile = {
        "variable": "gpu_cuda_installers" if own else "gpu_cuda_mirror, or name the file in gpu_cuda_installers",
        "sha256": settings["gpu_cuda_checksums"].get(key) or (None if own else pins.sha256(path.rpartition("/")[2])),
        "checksum_variable": "gpu_cuda_checksums",
        "dest": f"/var/cache/gpufleet/cuda-{key}.run",
    }
    if own and not re.match("https?://", own, re.I):
        return {**need, "file": own}
    return {**need, "url": own or f"{settings['gpu_cuda_mirror']}/{path}"}


def _default(host: Host, layer: CudaLayer, wanted: list[str], installing: bool) -> None:
    state, chosen = host.facts["cuda"], host.settings["gpu_cuda_default"]
    if chosen and minor(chosen) not in layer.data["releases"]:
        raise FleetError(f"gpu_cuda_default is {chosen}, which is not installed.", "Add it to gpu_cuda_toolkits.")
    current = state["default"] if state["default"] in layer.data["releases"] else ""
    default = minor(chosen) if chosen else current or max(wanted, key=numbers)
    # Every installer points the link at itself, so it is set after each install, as it was if the default stays.
    layer.data.update({"default": default, "link": state["link"] if default == current else f"{CUDA}-{default}"})
    written = [layer.write(host, path, text) for path, text in _SEARCH_PATHS.items()]
    if installing or default != current or any(written):
        layer.add(
            "default",
            f"{'keep' if default == current else 'make'} CUDA {default} the default, on PATH and in ld.so.conf",
        )
