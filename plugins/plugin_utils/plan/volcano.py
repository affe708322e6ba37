"""Plans Volcano, for a class whose pods go through it: install it, or adopt the one that is there."""

from .. import classes, marks
from ..cluster import nodes, volcano
from ..config import volcano as volcano_config
from ..errors import FleetError
from ..values import Data, dig, digest, merged, numbers
from .model import Disturbs, Host, Layer
from .target import Target

_TOLERATIONS = [f"{component}_tolerations" for component in ("default", "admission", "controller", "scheduler")]


def plan(host: Host, layer: Layer, mode: str, target: Target) -> None:
    settings, snapshot = host.settings, target.snapshot
    scheduler = volcano.find(snapshot.fetch) if snapshot else None
    if scheduler is None or snapshot is None:
        if snapshot and snapshot.fetch(volcano.API_GROUP):
            raise FleetError(
                "The cluster has Volcano's API, but no Deployment of its scheduler was found, and installing the chart "
                "would overwrite what is there.",
                "Bring its scheduler back, or remove the rest of that Volcano.",
            )
        layer.data.setdefault("charts", []).append(chart(settings, mode))
        layer.data["releases"]["volcano"] = digest([settings["volcano_version"], settings["volcano_values"]])
        text = f"install Volcano {settings['volcano_version']} from its chart, with GPU sharing on"
        layer.add("volcano", text, volcano={"version": settings["volcano_version"], "mode": mode})
        return
    name = f"{scheduler.namespace}/{scheduler.name}"
    if not scheduler.version and "volcano_version" not in settings["named"]:
        raise FleetError(
            f"The image of {name} does not show Volcano's version, on which the name of its sharing switch depends.",
            "Say which it is in gpu_volcano_version.",
        )
    version = scheduler.version or settings["volcano_version"]
    where = f"{scheduler.key} in the ConfigMap {scheduler.namespace}/{scheduler.config_map.rpartition('/')[2]}"
    text = dig(snapshot.fetch(scheduler.config_map), "data", scheduler.key)
    if text is None:
        raise FleetError(f"{name} reads {where}, which is missing.", "Restore it.")
    _require_version(mode, version)
    for other in volcano_config.switched_on(text, where, version):
        if other != mode:
            _require_retired(
                other,
                target,
                f"{where} has Volcano's GPU mode {other} on, and its scheduler exits if {mode} is on too.",
            )
    result = volcano_config.merge(text, where, version, mode)
    layer.notes += result.notes
    if not result.changes and not volcano.restart_is_due(snapshot.fetch(scheduler.config_map)):
        return
    layer.diff += [f"{scheduler.key}: {change}" for change in result.changes]
    text = f"turn GPU sharing on in Volcano {version}, and restart its scheduler"
    layer.add("volcano", text, Disturbs.SERVICE, volcano={"version": version, "mode": mode})
    if scheduler.release:
        layer.notes.append(
            f"The next helm upgrade of {scheduler.release} undoes this, or under Helm 4 stops at a conflict with it "
            f"until it gets --force-conflicts. To keep it, make its value custom.scheduler_config_override:\n"
            + result.text
        )


def _require_version(mode: str, version: str) -> None:
    if mode == "vgpu" and numbers(version) < (1, 9):
        raise FleetError(f"The vGPU plugin needs Volcano 1.9 or later, not {version}.", "Upgrade Volcano.")


def _require_retired(mode: str, target: Target, found: str) -> None:
    """Removing the class of a mode is the consent to turn that off."""
    owner = next((each for each in classes.ALL.values() if each.volcano_mode == mode), None)
    if owner is None or target.snapshot is None:
        raise FleetError(found, "Move those pods and turn that mode off yourself, or choose another gpu_class.")
    users = [
        name
        for name, node in target.snapshot.nodes.items()
        if any(nodes.allocatable(node, r) for r in owner.registered)
    ]
    if users or owner.name not in target.retired:
        first = f"Switch {', '.join(users)} to a class without Volcano, such as exclusive. Then run" if users else "Run"
        raise FleetError(found, f"{first} with gpu_remove_classes={owner.name}, which turns that mode off.")


def chart(settings: Data, mode: str) -> Data:
    version, own = settings["volcano_version"], settings["volcano_values"]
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
    keys = [marks.UNPROVEN["key"], *marks.CONTROL_PLANE_LABELS, *(taint["key"] for taint in settings["node_taints"])]
    tolerations = [{"key": key, "operator": "Exists"} for key in keys]
    ours = {
        "scheduler_config_override": config,
        **{key: [*each, *tolerations] for key, each in theirs.items() if each or key == "default_tolerations"},
    }
    registry = {"image_registry": settings["image_registry"]} if settings["image_registry"] else {}
    basic = {"image_pull_policy": "IfNotPresent", **registry}  # the chart's Always would pass over preloaded images
    return {
        "release": "volcano",
        "namespace": "volcano-system",
        "name": "volcano",
        "variable": "volcano_chart",
        "version": version,
        "values": merged(merged({"basic": basic}, own), {"custom": ours}),
    }
