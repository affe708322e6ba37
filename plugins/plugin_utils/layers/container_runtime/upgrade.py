"""Plans replacing containerd, where a new release of Kubernetes needs a later one or the operator asks for that."""

from ...model.errors import FleetError
from ...model.layer import Disturbs
from ...model.roles import RuntimeLayer
from ...model.values import Data, dig, numbers
from ..common import packages, repositories, systems
from ..common.host import Host
from . import choice, containerd, releases, units
from .wanted import Wanted

_UNIT = units.NAMES["containerd"]
_PACKAGED = ("/usr/bin/containerd", "/bin/containerd")
_DISTRIBUTIONS = ["containerd", "runc"]  # which Docker's package has in one


def plan(host: Host, layer: RuntimeLayer, node: Data, kubernetes: str) -> None:
    if choice.choose(host, None) != "containerd":
        return
    facts, system = host.facts["runtime"]["containerd"], systems.of(host.facts["system"])
    # A run that was cut off may have installed the package, and not restarted the daemon.
    running = str(dig(node, "status", "nodeInfo", "containerRuntimeVersion", default="")).partition("://")[2]
    present = min(filter(None, [facts["version"], running]), key=numbers, default="")
    needed = "2.0" if host.settings["gpu_upgrade_containerd"] else releases.floor(releases.NEEDED, kubernetes)
    if numbers(present) >= numbers(needed):
        if numbers(present) < numbers(tested := releases.floor(releases.TESTED, kubernetes)):
            layer.notes.append(
                f"containerd's makers test Kubernetes {kubernetes} from {tested} on, and this host has {present}."
                + " gpu_upgrade_containerd=true upgrades it." * (numbers(present) < (2,))
            )
        return
    major, is_packaged = numbers(needed)[0], host.facts["upgrade"]["containerd_path"] in _PACKAGED
    if not is_packaged or (major == 2 and not system.has_containerd_2):
        raise FleetError(
            f"containerd {present} must become {needed} or later, but "
            + ("this system has no package of that." if is_packaged else "is not from a package."),
            "Upgrade it yourself.",
        )
    if host.facts["runtime"]["docker"]["version"] and "docker-ce" not in host.facts["packages"]:
        raise FleetError(
            f"containerd {present} must become {needed} or later, but the distribution's Docker depends on it.",
            "Remove that Docker, or upgrade both yourself.",
        )
    # This raises at a config with which the new daemon would not start.
    files = host.secrets["config_files"]["containerd"]
    containerd.merge(files, facts["config"], Wanted(enable_cri=True), major, (major, 99))
    wanted = {f"containerd.io={major}.*": "Check gpu_docker_mirror."}
    work = packages.work(host, layer, wanted, [repositories.docker(host)])
    work.update({"replaces": _DISTRIBUTIONS, "runtime": {"unit": _UNIT, "config": facts["config"]}})
    layer.add(
        "upgrade",
        f"replace containerd {present} with {major} from Docker's repository, and restart it",
        Disturbs.PODS,
        data={"packages": work, "unit": _UNIT, "name": "containerd", "version": needed},
    )
