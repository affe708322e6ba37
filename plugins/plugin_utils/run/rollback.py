"""Notes how a host is before a change, and plans putting it back so if the change fails.

The way back is an ordinary plan, made by the same planners from the settings that describe the host as it was.
"""

from dataclasses import replace
from typing import Any, cast

from .. import classes
from ..kube import marks, nodes
from ..layers.common import rdma
from ..layers.common.draft import LAYERS, Draft
from ..layers.common.host import Host
from ..layers.common.target import Target
from ..layers.container_runtime import choice as runtime_choice
from ..layers.container_toolkit import planner as toolkit
from ..layers.device_plugin import node_context
from ..layers.kubeadm import upgrade
from ..layers.node_class import layout, switch
from ..layers.nvidia_driver import planner as driver
from ..layers.nvidia_driver import rollback as old_driver
from ..layers.nvidia_driver import state
from ..layers.verify import health
from ..layers.verify import planner as verify_planner
from ..model.errors import FleetError
from ..model.facts import FileOwner
from ..model.plan import HostPlan
from ..model.roles import Rollback, VerifyLayer
from ..model.values import Data, dig


def prepare(draft: Draft) -> None:
    """Give the plan `job.rollback`, if it changes something that worked and can be put back."""
    host, node = draft.host, draft.node
    if any(layer.refusals for layer in draft.layers) or (draft.target and not _has_served(draft)):
        return
    earlier = dig(marks.out_of_service(node), "driver", default="")
    settings = old_driver.settings(host, draft.nvidia_driver, earlier)
    undone = [f"driver {settings['gpu_driver_version']}"] if settings else []
    if settings and not host.settings["gpu_driver_rollback"]:
        return
    if settings:
        if rdma.is_wanted(host) != rdma.is_set_up(host):  # the old driver may not allow it
            settings["gpu_rdma"] = rdma.is_set_up(host)
        draft.record["driver"] = str(settings["gpu_driver_version"])
        old_driver.require_available(host.taking(settings), draft.nvidia_driver)
    working = toolkit.working_version(host)
    if working and draft.container_toolkit.has("install") and draft.container_toolkit.data["version"] != working:
        settings["gpu_toolkit_version"] = working
        undone.append(f"toolkit {working}")
    kubelet = nodes.kubelet_version(node) if draft.kubeadm.has("upgrade_kubelet") else ""
    if kubelet := kubelet if kubelet != draft.kubeadm.data.get("version") else "":
        undone.append(f"kubelet {kubelet}")
    files = _changed_files(draft)
    undone += [path for paths in files.values() for path in paths]
    if node is not None and _changes_the_plugin(draft):
        undone.append(f"the class {marks.class_of(node)}" if marks.class_of(node) else "the node's earlier role")
    if not undone:
        return
    proves = node is not None or _runs_gpu_containers(host)
    way_back: Rollback = {"settings": settings, "files": files, "proves": proves, "result": _result(undone, proves)}
    if kubelet:
        way_back["kubelet"] = kubelet
    if "gpu_driver_takeover" in settings:  # which a driver that a cut-off run has replaced does not get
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


def _changed_files(draft: Draft) -> dict[FileOwner, list[str]]:
    """Name them by their owner. The text is in no plan, since it may hold passwords."""
    host, runtime = draft.host, draft.container_runtime.data
    files: dict[FileOwner, list[str]] = {}
    if draft.container_toolkit.has("isolation") and toolkit.working_version(host):
        files["toolkit"] = [toolkit.CONFIG]
    name = runtime.get("name", "none")
    if name != "none" and runtime.get("changed_files") and host.occupied and host.facts["runtime"][name]["loaded"]:
        files[name] = runtime["changed_files"]
    return files


def _changes_the_plugin(draft: Draft) -> bool:
    marked = draft.node_class.has("takeover", "keep_layout") or draft.parks
    new = draft.host.settings["gpu_class"] != (marks.class_of(draft.node) or None)
    return bool(draft.device_plugin.steps) or (draft.verify.has("prove") and (marked or new))


def _runs_gpu_containers(host: Host) -> bool:
    return bool(toolkit.working_version(host)) and not state.fault(host) and not health.of_runtime(host, True, None)


def _result(undone: list[str], proves: bool) -> str:
    listed = " and ".join(undone)
    return f"{listed[0].upper()}{listed[1:]} {'are' if len(undone) > 1 else 'is'} back" + ", and proven" * proves


def _with_the_node(way_back: Rollback, draft: Draft, node: Data, target: Target) -> Rollback:
    old, verify = classes.named(marks.class_of(node)), VerifyLayer()
    host = draft.host.taking({"gpu_class": old.name if old else None})
    labels, taints = marks.managed(node)
    shared = draft.device_plugin.data.get("before")
    if shared and target.snapshot:
        earlier = [each for each in shared["objects"] if each["kind"] == "DaemonSet"]
        target = replace(
            target, snapshot=replace(target.snapshot, daemon_sets=[*earlier, *target.snapshot.daemon_sets])
        )
    if old:
        host, context, plugin = node_context.as_deployed(host, old, target)
        named_by_pods = dig(context.deployed(plugin.daemon_sets[0]), "spec", "template", "spec", "runtimeClassName")
        by_default = runtime_choice.default_of(host, context.runtime) == "nvidia" or not named_by_pods
        host = host.taking({"gpu_runtime_default": by_default})
        verify_planner.plan(host, verify, plugin, draft.snapshot, changing=True, disturbed=True)
        if rdma.fault(host):  # already, so that it says nothing of the way back
            verify.data.pop("further_resources", None)
        labels |= {**old.labels, **plugin.labels}
    else:
        offered = classes.in_use_on(node, draft.host.node_class, target.cluster.fetch)
        verify.add("prove", "wait until the node offers what it did", data={"resources": offered})
    return {
        **way_back,
        "settings": {**host.taken, **way_back["settings"]},
        "verify": {**verify.data, "steps": verify.names},
        "labels": labels,
        "taints": taints,
        "shared": shared,
        "same_class": old is draft.host.node_class,
    }


def plan(host: Host, node: Data | None, failed: HostPlan) -> HostPlan:
    """Return the plan that puts the host, as it is now, back to how it was before the plan `failed`."""
    way_back = failed["job"]["rollback"]
    settings = way_back["settings"]
    host = host.taking({**settings, "gpu_allow_drain": True})
    draft = Draft(host, None, LAYERS, drains=True)
    draft.node = node
    if "gpu_driver_version" in settings:
        draft.run(draft.nvidia_driver, driver.plan)
        draft.nvidia_driver.data["is_rollback"] = True
        old_driver.restore_files(host, draft.nvidia_driver, draft.job, way_back.get("driver_files", {}))
    if "gpu_toolkit_version" in settings:
        # Its config is put back as a file.
        packages_only = replace(host, settings={**host.settings, "gpu_toolkit_isolation": None})
        toolkit.plan(packages_only, draft.container_toolkit, has_driver=True)
    if "kubelet" in way_back and way_back["kubelet"] != host.facts["kubelet"]["versions"]["kubelet"]:
        upgrade.kubelet(host, draft.kubeadm, way_back["kubelet"])
    if node is not None:
        _plan_the_node(draft, way_back, parked=failed["service"]["park"])
    back = draft.finish()
    if back["refusals"]:
        raise FleetError(" ".join(back["refusals"]))
    # A role with no work keeps its data, which the proof reads.
    parts: dict[str, Any] = {
        role: back[role] if back[role]["steps"] else {**failed[role], "steps": []} for role in LAYERS
    }
    return {
        **cast(HostPlan, {**failed, **parts}),
        "verify": way_back["verify"] if node is not None else parts["verify"],
        "job": {**back["job"], "rollback": way_back},
        # No pod has come since the node was closed, and whatever the change spared is spared again.
        "service": {**back["service"], "taint": node is not None, "drain": False, "vacant": False},
        "in_force": host.taken,
        "container_proof": failed["container_proof"] and way_back["proves"],
    }


def _plan_the_node(draft: Draft, way_back: Rollback, parked: bool) -> None:
    old, layer = draft.host.node_class, draft.node_class
    draft.parks = parked
    if (now := marks.class_of(draft.node)) not in ("", old and old.name):
        switch.stop_plugin(draft, now, f"stop the plugin of the {now} class")
    if not (old and old.layout):
        switch.undo_layout(draft)
    if old is None:
        if not way_back["same_class"]:
            layer.add("restore_labels", "take our labels and taints off the node")
        return
    layout.plan(draft.host, layer, old, draft.reloads)
    draft.parks = draft.parks or draft.splits
    layer.add(
        "label", "label and taint the node as it was", data={"labels": way_back["labels"], "taints": way_back["taints"]}
    )
    daemon_sets = way_back["verify"]["daemon_sets"]
    draft.device_plugin.add("replace", "replace the plugin's pods", data={"daemon_sets": daemon_sets})
