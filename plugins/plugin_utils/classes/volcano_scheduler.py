"""Volcano, for the classes whose pods go through it: it is installed, or the one that is there is adopted."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..kube import manifests, marks, nodes
from ..kube.manifests import Fetch
from ..model.errors import FleetError
from ..model.layer import Disturbs
from ..model.roles import PluginLayer, SchedulerChange
from ..model.settings import Settings
from ..model.values import Data, dig, digest, merged, numbers
from ..model.work import Chart
from . import volcano_config, volcano_deployment
from .base import NodeClass, NodeContext, Scheduler, SchedulerConfig
from .volcano_deployment import Deployed

_TOLERATIONS = [f"{component}_tolerations" for component in ("default", "admission", "controller", "scheduler")]


@dataclass(frozen=True)
class Volcano(Scheduler):
    named_by_pods: bool = True
    wakes_by_node_change: bool = True
    mode: str = ""  # the switch in its config that the class needs

    @property
    def title(self) -> str:
        return "Volcano"

    def find(self, fetch: Fetch) -> Data | None:
        deployed = volcano_deployment.find(fetch)
        return deployed.deployment if deployed else None

    def plan(self, context: NodeContext, layer: PluginLayer, everyone: Collection[NodeClass]) -> None:
        if deployed := volcano_deployment.find(context.fetch):
            _adopt(context, layer, deployed, self.mode, everyone)
        else:
            _install(context, layer, self.mode)

    def config(self, fetch: Fetch, version: str) -> SchedulerConfig:
        """It reloads the file, but from 1.14 on it registers the kinds of device only once, so it needs the restart."""
        deployed = volcano_deployment.find(fetch)
        if deployed is None:
            raise FleetError("Volcano's scheduler is not in the cluster.", "Check gpu_volcano_values, and run again.")
        return SchedulerConfig(
            deployed.deployment,
            deployed.config_map,
            deployed.key,
            lambda text: volcano_config.merge(text, deployed.key, version, self.mode).text,
        )

    def conflict(self, users: Sequence[tuple[NodeClass, str]]) -> FleetError | None:
        named = {mode: f"{each.name} ({node})" for each, node in users if (mode := _mode_of(each))}
        if len(named) < 2:
            return None
        return FleetError(
            f"Volcano's scheduler exits if it serves both {' and '.join(named.values())}.",
            "Keep to one of them. To move across, first switch the old class's nodes to one without Volcano, such as "
            "exclusive; then switch them to the new class, with the old one in gpu_remove_classes.",
        )

    def to_mirror(self, context: NodeContext) -> tuple[list[Chart], list[str]]:
        if not (deployed := volcano_deployment.find(context.fetch)):
            return [_chart(context.settings, self.mode)], []
        deployments = dig(context.fetch("/apis/apps/v1/deployments"), "items")
        beside = [each for each in deployments if each["metadata"]["namespace"] == deployed.namespace]
        return [], [name for name in manifests.images_in(beside) if "/vc-" in name]


def _mode_of(node_class: NodeClass) -> str:
    return node_class.scheduler.mode if isinstance(node_class.scheduler, Volcano) else ""


def _install(context: NodeContext, layer: PluginLayer, mode: str) -> None:
    settings, version = context.settings, context.settings["gpu_volcano_version"]
    if context.fetch(volcano_deployment.API_GROUP):
        raise FleetError(
            "The cluster has Volcano's API, but no Deployment of its scheduler was found, and installing the chart "
            "would overwrite what is there.",
            "Bring its scheduler back, or remove the rest of that Volcano.",
        )
    name = str(settings["gpu_class"])
    layer.data.setdefault("charts", []).append({**_chart(settings, mode), "scheduler_of": name})
    layer.data["releases"]["volcano"] = digest([version, settings["gpu_volcano_values"]])
    text = f"install Volcano {version} from its chart, with GPU sharing on"
    layer.add("scheduler", text, data={"scheduler": {"node_class": name, "version": version}})


def _adopt(
    context: NodeContext, layer: PluginLayer, scheduler: Deployed, mode: str, everyone: Collection[NodeClass]
) -> None:
    settings, name = context.settings, f"{scheduler.namespace}/{scheduler.name}"
    if not scheduler.version and "gpu_volcano_version" not in settings["named"]:
        raise FleetError(
            f"The image of {name} does not show Volcano's version, on which the name of its sharing switch depends.",
            "Say which it is in gpu_volcano_version.",
        )
    version, config_map = scheduler.version or settings["gpu_volcano_version"], context.fetch(scheduler.config_map)
    where = f"{scheduler.key} in the ConfigMap {scheduler.namespace}/{scheduler.config_map.rpartition('/')[2]}"
    text = dig(config_map, "data", scheduler.key)
    if text is None:
        raise FleetError(f"{name} reads {where}, which is missing.", "Restore it.")
    _require_version(mode, version)
    for other in volcano_config.switched_on(text, where, version):
        if other != mode:
            found = f"{where} has Volcano's GPU mode {other} on, and its scheduler exits if {mode} is on too."
            _require_removed(next((each for each in everyone if _mode_of(each) == other), None), context, found)
    result = volcano_config.merge(text, where, version, mode)
    layer.notes += result.notes
    if not result.changes and not marks.restart_is_due(config_map):
        return
    layer.diff += [f"{scheduler.key}: {change}" for change in result.changes]
    change: SchedulerChange = {"node_class": str(settings["gpu_class"]), "version": version}
    text = f"turn GPU sharing on in Volcano {version}, and restart its scheduler"
    layer.add("scheduler", text, Disturbs.SERVICE, data={"scheduler": change})
    if scheduler.release:
        layer.notes.append(
            f"The next helm upgrade of {scheduler.release} undoes this, or under Helm 4 stops at a conflict with it "
            f"until it gets --force-conflicts. To keep it, make its value custom.scheduler_config_override:\n"
            + result.text
        )


def _require_version(mode: str, version: str) -> None:
    if mode == "vgpu" and numbers(version) < (1, 9):
        raise FleetError(f"The vGPU plugin needs Volcano 1.9 or later, not {version}.", "Upgrade Volcano.")


def _require_removed(owner: NodeClass | None, context: NodeContext, found: str) -> None:
    """Removing the class of a mode is the consent to turn that off."""
    if owner is None:
        raise FleetError(found, "Move those pods and turn that mode off yourself, or choose another gpu_class.")
    users = [
        name for name, node in context.cluster.nodes.items() if any(nodes.allocatable(node, r) for r in owner.registers)
    ]
    if users or owner.name not in context.removed_classes:
        first = f"Switch {', '.join(users)} to a class without Volcano, such as exclusive. Then run" if users else "Run"
        raise FleetError(found, f"{first} with gpu_remove_classes={owner.name}, which turns that mode off.")


def _chart(settings: Settings, mode: str) -> Chart:
    version, own = settings["gpu_volcano_version"], settings["gpu_volcano_values"]
    _require_version(mode, version)
    custom = own.get("custom") or {}
    base = dig(custom, "scheduler_config_override", default="")
    # A component's own tolerations replace the default ones.
    theirs = {key: dig(custom, key, default=[]) for key in _TOLERATIONS}
    if not (isinstance(custom, dict) and isinstance(base, str) and all(isinstance(t, list) for t in theirs.values())):
        raise FleetError(
            "gpu_volcano_values does not have the chart's form.",
            "Under the mapping custom, give scheduler_config_override as text (after a |), and tolerations as lists.",
        )
    config = volcano_config.merge(base, "custom.scheduler_config_override in gpu_volcano_values", version, mode).text
    # No node can be proven without Volcano, so it must run while every node is unproven.
    keys = [
        marks.UNPROVEN["key"],
        *marks.CONTROL_PLANE_LABELS,
        *(taint["key"] for taint in settings["gpu_node_taints"]),
    ]
    tolerations = [{"key": key, "operator": "Exists"} for key in keys]
    ours = {
        "scheduler_config_override": config,
        **{key: [*each, *tolerations] for key, each in theirs.items() if each or key == "default_tolerations"},
    }
    registry = {"image_registry": settings["gpu_image_registry"]} if settings["gpu_image_registry"] else {}
    basic = {"image_pull_policy": "IfNotPresent", **registry}  # the chart's Always would pass over preloaded images
    return {
        "release": "volcano",
        "namespace": "volcano-system",
        "name": "volcano",
        "variable": "gpu_volcano_chart",
        "version": version,
        "values": merged(merged({"basic": basic}, own), {"custom": ours}),
    }
