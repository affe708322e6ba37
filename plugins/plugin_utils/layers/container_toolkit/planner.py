"""Plans NVIDIA's container toolkit, the links in /dev/char, and keeping cards from containers that asked for none."""

from ....module_utils import store
from ....module_utils.facts.toolkits import CONFIG
from ...formats.merging import Merge
from ...model import pins
from ...model.errors import FleetError
from ...model.facts import UserFile
from ...model.layer import OURS, Disturbs
from ...model.roles import ToolkitLayer
from ...model.values import numbers
from ..common import packages, repositories
from ..common.host import Host
from . import config as toolkit_config

PINNED: str = pins.read()["toolkit"]
PACKAGES = (
    "nvidia-container-toolkit",
    "nvidia-container-toolkit-base",
    "libnvidia-container-tools",
    "libnvidia-container1",
)
LINKS_UNIT = "/etc/systemd/system/gpufleet-dev-char.service"

_FIRST_SAFE = "1.19.1"  # earlier releases have known container escapes
_FIRST_WITH_LINKS = (1, 15)  # the command is older, but failed from driver 550.40 on
_FIRST_WITH_MOUNTS = (1, 3)  # of libnvidia-container, which came with toolkit 1.4
_SUPERSEDED = ("nvidia-docker2", "nvidia-container-runtime")
LINKS_UNIT_TEXT = f"""{OURS}. Without the links, a systemd reload can cut containers off from their GPUs.
[Unit]
Description=Links in /dev/char for NVIDIA's devices
Before=containerd.service docker.service crio.service kubelet.service

[Service]
Type=oneshot
RemainAfterExit=yes
TimeoutStartSec=300
ExecStart=/usr/bin/env modprobe nvidia
ExecStart=/usr/bin/env modprobe nvidia_uvm
ExecStart=/usr/bin/env nvidia-ctk system create-dev-char-symlinks --create-all --create-device-nodes

[Install]
WantedBy=multi-user.target
"""


def working_version(host: Host) -> str:
    toolkit = host.facts["toolkit"]
    return str(toolkit["version"]) if toolkit["runtime"] else ""


def _config(host: Host) -> UserFile:
    return host.secrets["config_files"]["toolkit"][CONFIG]


def is_isolated(host: Host) -> bool:
    return toolkit_config.is_isolated(_config(host), CONFIG)


def config_fault(host: Host) -> FleetError | None:
    """Name a setting of the toolkit's that keeps containers from their cards."""
    if not (version := working_version(host)):
        return None
    try:
        toolkit_config.check(_config(host), CONFIG, version, host.facts["toolkit"], host.facts["driver"]["root"])
    except FleetError as error:
        return error
    return None


def merge(host: Host, isolate: bool) -> Merge:
    return toolkit_config.merge(_config(host), CONFIG, isolate)


def plan(host: Host, layer: ToolkitLayer, has_driver: bool) -> None:
    working = working_version(host)
    package = host.facts["packages"].get(PACKAGES[0])
    packaged = package["version"].partition("-")[0] if package else ""
    version = host.settings["gpu_toolkit_version"] or working or packaged or PINNED
    layer.data["version"] = version
    if numbers(version) < numbers(_FIRST_SAFE):
        layer.notes.append(
            f"Toolkit {version} has known vulnerabilities. Set gpu_toolkit_version to {_FIRST_SAFE} or later."
        )
    if error := config_fault(host):
        # Elsewhere it may be meant, for rootless containers, and the proof shows whether root's work.
        (layer.refusals if host.node_class else layer.notes).append(str(error))
    loose = packages.lost_holds(host, PACKAGES, repositories.TOOLKIT)
    ours = set(PACKAGES).intersection(host.record(store.PACKAGE_RECORD).get("installed", []))
    if version != working or not ours <= host.facts["packages"].keys():
        _install(host, layer, version, working if version != working else "")
    elif loose:
        layer.add(
            "hold",
            "hold the container toolkit's packages",
            data={"packages": packages.work(host, layer, {}, hold=loose)},
        )
    if has_driver and numbers(version) >= _FIRST_WITH_LINKS and (version != working or host.facts["toolkit"]["ctk"]):
        _links(host, layer)
    if (wanted := host.settings["gpu_toolkit_isolation"]) is not None:
        isolation(host, layer, wanted and not (host.node_class and host.node_class.isolated_by_policy))


def _install(host: Host, layer: ToolkitLayer, version: str, working: str) -> None:
    installed = host.facts["packages"]
    old = [name for name in _SUPERSEDED if name in installed]
    remedy = "Check gpu_toolkit_version and gpu_toolkit_mirror."
    work = packages.pinned(host, layer, PACKAGES, f"{version}-1", remedy, repositories.toolkit(host), remove=old)
    if old:  # nvidia-docker2 owns daemon.json, and Docker may be installed only as its dependency
        work["keep_files"] = ["/etc/docker/daemon.json"]
        work["still_wanted"] = [name for name in ("docker.io", "docker-ce") if name in installed]
    text = f"install container toolkit {version}" + (f", replacing {working}" if working else "")
    text += f", and remove {' and '.join(old)} but keep daemon.json" if old else ""
    layer.add("install", text, host.reload_disturbs, data={"packages": work})


def _links(host: Host, layer: ToolkitLayer) -> None:
    mode = host.facts["services"]["gpufleet-dev-char"]["mode"]
    if mode != "masked" and (
        layer.write(host, LINKS_UNIT, LINKS_UNIT_TEXT) or mode != "enabled" or not host.facts["toolkit"]["linked"]
    ):
        layer.add("links", "link the cards in /dev/char, now and at boot")


def isolation(host: Host, layer: ToolkitLayer, isolate: bool) -> None:
    version = layer.data.setdefault("version", working_version(host))
    if isolate and numbers(version) < _FIRST_WITH_MOUNTS:
        raise FleetError(
            f"Toolkit {version} can't keep cards from containers that asked for none.",
            f"Set gpu_toolkit_version to {PINNED}, or gpu_toolkit_isolation=false.",
        )
    merged = merge(host, isolate)
    layer.diff += [f"{merged.path}: {change}" for change in merged.changes]
    if merged.changes and isolate and is_isolated(host):
        layer.add("isolation", "have the toolkit ignore CDI annotations, which pods can write", data={"isolate": True})
    elif merged.changes:
        text = "hide the cards from containers that ask for none" if isolate else "honour NVIDIA_VISIBLE_DEVICES again"
        # A container that restarts asks for its cards in the way that it did when it was made.
        disturbs = Disturbs.PODS if host.joined else host.reload_disturbs
        layer.add("isolation", text, disturbs, Disturbs.NOTHING if host.joined else None, data={"isolate": isolate})
