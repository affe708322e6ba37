"""Notes how a host is before a change, and plans putting it back so if the change fails.

The way back is an ordinary plan, made by the same planners from the settings that describe the host as it was.
"""

from dataclasses import replace

from .. import classes, marks
from ..cluster import nodes
from ..errors import FleetError
from ..values import Data, dig
from . import driver, health, layout, sites, switch, toolkit
from . import node as node_planner
from .draft import LAYERS, Draft, summary
from .driver import rollback as old_driver
from .driver import state
from .model import Host, Layer
from .target import Target


def prepare(draft: Draft) -> None:
    """Give the plan `job.rollback`, if it changes something that worked and can be put back."""
    host, layers, node = draft.host, draft.layers, draft.node
    if any(layer.refusals for layer in (draft.job, *layers.values())) or (draft.target and not _has_served(draft)):
        return
    earlier = dig(marks.out_of_service(node), "driver", default="")
    settings = old_driver.settings(host, layers["nvidia_driver"], earlier)
    undone = [f"driver {settings['driver_version']}"] if settings else []
    if settings and not host.settings["driver_rollback"]:
        return
    if settings:
        draft.record["driver"] = settings["driver_version"]
        old_driver.require_supplies(host.taking(settings), layers["nvidia_driver"])
    working = toolkit.working_version(host)
    if (
        working
        and layers["container_toolkit"].has("install")
        and layers["container_toolkit"].data["version"] != working
    ):
        settings["toolkit_version"] = working
        undone.append(f"toolkit {working}")
    files = _changed_files(draft)
    undone += [path for paths in files.values() for path in paths]
    if node is not None and _changes_the_plugin(draft):
        undone.append(f"the class {marks.class_of(node)}" if marks.class_of(node) else "the node's earlier role")
    if not undone:
        return
    proves = node is not None or _runs_gpu_containers(host)
    way_back: Data = {"settings": settings, "files": files, "proves": proves, "result": _result(undone, proves)}
    if "driver_takeover" in settings:  # which a driver that a cut-off run has replaced does not get
        way_back["driver_files"] = old_driver.own_files(host)
    if node is not None and draft.target:
        try:
            way_back = _with_the_node(way_back, draft, node, draft.target)
        except FleetError:
            return  # its present class does not work here, which may be why it is changed
    draft.job.data["rollback"] = way_back


def _has_served(draft: Draft) -> bool:
    """A node that never passed its proof has nothing to go back to, and must stay closed."""
    node = draft.node
    return node is not None and draft.host.joined and bool(marks.class_of(node) or not marks.is_unproven(node))


def _changed_files(draft: Draft) -> dict[str, list[str]]:
    """Name them by their owner. The text is in no plan, since it may hold passwords."""
    host, runtime, files = draft.host, draft.layers["container_runtime"], {}
    if draft.layers["container_toolkit"].has("isolation") and toolkit.working_version(host):
        files["toolkit"] = [toolkit.CONFIG]
    name = runtime.data.get("name")
    if runtime.data.get("changed_files") and draft.host.occupied and host.facts["runtime"][name]["loaded"]:
        files[str(name)] = runtime.data["changed_files"]
    return files


def _changes_the_plugin(draft: Draft) -> bool:
    marked = any(map(draft.layers["node_class"].has, ("takeover", "keep_layout"))) or draft.parks
    new = draft.host.settings["class"] != (marks.class_of(draft.node) or None)
    return bool(draft.layers["device_plugin"].steps) or (draft.layers["verify"].has("prove") and (marked or new))


def _runs_gpu_containers(host: Host) -> bool:
    return bool(toolkit.working_version(host)) and not state.fault(host) and not health.of_runtime(host, True, None)


def _result(undone: list[str], proves: bool) -> str:
    listed = " and ".join(undone)
    return f"{listed[0].upper()}{listed[1:]} {'are' if len(undone) > 1 else 'is'} back" + ", and proven" * proves


def _with_the_node(way_back: Data, draft: Draft, node: Data, target: Target) -> Data:
    old, verify = classes.ALL.get(marks.class_of(node)), Layer()
    host = draft.host.taking({"class": old.name if old else None})
    labels, taints = marks.managed(node)
    shared = draft.layers["device_plugin"].data.get("before")
    if shared and target.snapshot:
        earlier = [each for each in shared["objects"] if each["kind"] == "DaemonSet"]
        target = replace(target, snapshot=replace(target.snapshot, daemon_sets=earlier + target.snapshot.daemon_sets))
    if old:
        host, site, plugin = sites.as_deployed(host, old, target)
        named_by_pods = dig(site.deployed(plugin.daemon_sets[0]), "spec", "template", "spec", "runtimeClassName")
        by_default = dig(host.facts["runtime"], site.runtime, "loaded", "default") == "nvidia" or not named_by_pods
        host = host.taking({"runtime_default": by_default})
        node_planner.proof(host, verify, plugin, draft.snapshot, changing=True, disturbed=True)
        labels |= {**old.labels, **plugin.labels}
    else:
        names = classes.resources_among(nodes.resource_names(node), draft.host.node_class)
        offered = {name: count for name in names if (count := nodes.allocatable(node, name))}
        verify.add("prove", "wait until the node offers what it did", resources=offered)
    return {
        **way_back,
        "settings": {**host.taken, **way_back["settings"]},
        "verify": summary(verify),
        "labels": labels,
        "taints": taints,
        "shared": shared,
        "same_class": old is draft.host.node_class,
    }


def plan(host: Host, node: Data | None, failed: Data) -> Data:
    """Return the plan that puts the host, as it is now, back to how it was before the plan `failed`."""
    way_back = failed["job"]["rollback"]
    settings = way_back["settings"]
    host = host.taking({**settings, "allow_drain": True})
    draft = Draft(host, None, LAYERS, drains=True)
    draft.node = node
    if "driver_version" in settings:
        draft.run("nvidia_driver", driver.plan)
        old_driver.restore_files(host, draft.layers["nvidia_driver"], draft.job, way_back.get("driver_files", {}))
    if "toolkit_version" in settings:
        # Its config is put back as a file.
        packages_only = replace(host, settings={**host.settings, "toolkit_isolation": None})
        toolkit.plan(packages_only, draft.layers["container_toolkit"], has_driver=True)
    if node is not None:
        _plan_the_node(draft, way_back, parked=failed["service"]["park"])
    back = draft.finish()
    if back["refusals"]:
        raise FleetError(" ".join(back["refusals"]))
    return {
        **failed,
        **{name: back[name] if back[name]["steps"] else {**failed[name], "steps": []} for name in LAYERS},
        **({"verify": way_back["verify"]} if node is not None else {}),
        "job": {**back["job"], "rollback": way_back},
        # No pod has come since the node was closed, and whatever the change spared is spared again.
        "service": {**back["service"], "taint": node is not None, "drain": False, "vacant": False},
        "in_force": host.taken,
        "container_proof": failed["container_proof"] and way_back["proves"],
    }


def _plan_the_node(draft: Draft, way_back: Data, parked: bool) -> None:
    old, layer = draft.host.node_class, draft.layers["node_class"]
    draft.parks = parked
    if (now := marks.class_of(draft.node)) not in ("", old and old.name):
        switch.leave(draft, now, f"stop the plugin of the {now} class")
    if not (old and old.layout):
        switch.unsplit(draft)
    if old is None:
        layer.add("give_back", "take our labels and taints off the node")
        return
    layout.plan(draft.host, layer, old, draft.reloads)
    draft.parks = draft.parks or draft.splits
    layer.add("mark", "label and taint the node as it was", labels=way_back["labels"], taints=way_back["taints"])
    daemon_sets = way_back["verify"]["daemon_sets"]
    draft.layers["device_plugin"].add("replace", "replace the plugin's pods", daemon_sets=daemon_sets)
