"""Plans telling kube-scheduler of the extenders: on each control plane, and on all of them or none."""

from typing import Any

import yaml

from ... import classes
from ...kube import marks
from ...kube.snapshot import KUBEADM_CONFIG, cluster_configuration
from ...model.errors import FleetError
from ...model.facts import UserFiles
from ...model.layer import Disturbs
from ...model.plan import HostPlan
from ...model.roles import SchedulerLayer
from ...model.values import Data, digest
from ..common.host import Host
from ..common.target import Target
from . import extenders
from . import patch as scheduler


def patch(host: Host, version: str, wanted: list[Data], restart: str = "") -> scheduler.Patch:
    files = host.secrets["config_files"]["scheduler"]
    return scheduler.patch(files, version, wanted, host.settings["gpu_scheduler_remove"], restart=restart)


def stale(host: Host, result: scheduler.Patch) -> str:
    """Say why a scheduler whose files are right does not run on them; nothing if it does."""
    running = host.facts["scheduler"]
    if not result.flag or result.config.changes or result.manifest.changes:
        return ""
    if running is None:
        return "it is not running"
    return f"it started before {result.config.path} last changed" if result.config.path in running["newer"] else ""


def plan(host: Host, layer: SchedulerLayer, target: Target | None) -> None:
    if not host.control_plane or target is None:
        return
    if not host.outside:
        _tools(host, layer)
    snapshot = target.snapshot
    wanted = extenders.entries(target.extender_classes, host.settings, target.cluster.fetch)
    layer.data.update(
        {"classes": target.extender_classes, "digests": extenders.digests(wanted), "version": target.version}
    )
    if not wanted and not host.settings["gpu_scheduler_remove"]:
        return
    names = ", ".join(layer.data["digests"])
    if not host.joined or snapshot is None:
        _check_alone(host, target, wanted)
        layer.add("patch", f"tell the scheduler of the extenders for {names or 'nothing'}, and restart it")
        return
    result = patch(host, target.version, wanted)
    if host.settings["gpu_scheduler_remove"]:
        keeping = scheduler.patch(host.secrets["config_files"]["scheduler"], target.version, wanted, [])
        layer.data["removes"] = keeping.config.text != result.config.text
    layer.diff += [f"{each.path}: {change}" for each in (result.config, result.manifest) for change in each.changes]
    layer.notes += result.config.notes + result.manifest.notes
    if result.config.changes:
        _refuse_unasked_takeover(host, layer, target, wanted, snapshot.nodes.get(host.node_name))
    if result.config.changes or result.manifest.changes:
        layer.add(
            "patch", f"merge the extenders into {result.config.path}, and restart the scheduler", Disturbs.SERVICE
        )
        if host.facts["kubelet"]["kubespray"]:
            layer.notes.append(
                "kubespray writes the scheduler's config anew on its next run. Give it what is added to "
                f"{result.config.path} in kube_scheduler_extenders."
            )
    elif stale(host, result):
        layer.add("restart", f"restart the scheduler, because {stale(host, result)}", Disturbs.SERVICE)
    elif marks.told_extenders(snapshot.nodes.get(host.node_name)) != layer.data["digests"]:
        layer.add("note", "note on the Node which extenders its scheduler has")
    stored = cluster_configuration(snapshot.fetch(KUBEADM_CONFIG))
    if stored and scheduler.record(stored, result) != stored:
        layer.add("record", "record the scheduler's flag and mounts in kubeadm-config, so that upgrades keep them")


def _refuse_unasked_takeover(
    host: Host, layer: SchedulerLayer, target: Target, wanted: list[Data], node: Data | None
) -> None:
    files = host.secrets["config_files"]["scheduler"]
    urls = {resource: entry.get("urlPrefix", "") for entry in wanted for resource in extenders.resources_of(entry)}
    for extender in extenders.of_classes(target.extender_classes):
        if extender.resource in marks.told_extenders(node) or host.settings["gpu_takeover"]:
            continue
        without = scheduler.patch(files, target.version, [], [extender.resource]).config
        if without.changes and urls[extender.resource] not in files[without.path]["text"]:
            layer.refuse(
                f"{without.path} has an extender for {extender.resource} that we did not put there.",
                "Set gpu_takeover=true to have that entry lead to ours.",
            )


def _check_alone(host: Host, target: Target, wanted: list[Data]) -> None:
    """Before there is a scheduler, the extenders can still conflict with each other."""
    manifest = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "kube-scheduler", "namespace": "kube-system"},
        "spec": {"containers": [{"name": "kube-scheduler", "image": "kube-scheduler", "command": ["kube-scheduler"]}]},
    }
    files: UserFiles = {scheduler.MANIFEST: {"text": yaml.safe_dump(manifest), "sha256": ""}}
    scheduler.patch(files, target.version, wanted, host.settings["gpu_scheduler_remove"])


def _tools(host: Host, layer: SchedulerLayer) -> None:
    for node_class in classes.ALL.values():
        for tool in node_class.tools(host.settings):
            if tool["dest"] not in host.facts["kubectl_plugins"]:
                layer.needs_files.append(tool)
                layer.add(
                    "tool", f"install {tool['dest']}", data={"tools": [*layer.data.get("tools", []), tool["dest"]]}
                )


def refusals(hosts: list[Host], plans: dict[str, HostPlan], target: Target, deploys: bool) -> list[str]:
    """Any scheduler may come to lead, so a change reaches every control plane or is refused.

    `deploys` says whether this run deploys the classes' extenders.
    """
    inside = {host.node_name: plans[host.name]["scheduler_policy"] for host in hosts if host.control_plane}
    inside = {name: layer for name, layer in inside.items() if "digests" in layer}
    nodes = target.cluster.nodes
    outside = {name: node for name, node in nodes.items() if marks.is_control_plane(node) and name not in inside}
    in_run = [host.node_class.name for host in hosts if host.node_class]
    needed = {extender.resource for extender in extenders.of_classes(in_run)}
    fetch = target.cluster.fetch
    absent = [extender.name for extender in extenders.of_classes(in_run) if not extenders.service(extender, fetch)]
    if absent and not deploys:
        return [str(FleetError(f"{absent[0]} is not deployed.", "Run the device_plugin role first, or site.yml."))]
    if needed and not inside and not outside:
        error = FleetError(
            f"{', '.join(sorted(needed))} needs a kube-scheduler extender, but no node is a control plane.",
            "On a managed cluster, use gpu_class=mps, time_slicing or volcano.",
        )
        return [str(error)]
    differing: dict[str, set[Any]] = {
        "gpu_scheduler_extenders": {digest(layer["digests"]) for layer in inside.values()},
        "gpu_scheduler_remove": {
            frozenset(host.settings["gpu_scheduler_remove"]) for host in hosts if host.control_plane
        },
    }
    for variable, values in differing.items():
        if len(values) > 1:
            return [str(FleetError(f"The control planes differ in {variable}.", "Set it for the whole group."))]
    # A new Service gets a new address, and the Nodes' notes say nothing of extenders that were added by hand.
    concerns_all = absent or any(layer.get("removes") for layer in inside.values())
    changing = [
        layer["digests"] for layer in inside.values() if "patch" in layer["steps"] or "record" in layer["steps"]
    ]
    going = {extender.resource for extender in extenders.of_classes(target.removed_classes)}
    behind = [
        name
        for name, node in outside.items()
        if concerns_all
        or going & marks.told_extenders(node).keys()
        or not needed <= marks.told_extenders(node).keys()
        or (changing and marks.told_extenders(node) != changing[0])
    ]
    if not behind:
        return []
    limit = ",".join(
        ["kube_control_plane", *(host.name for host in hosts if host.node_class and host.node_class.extender)][:2]
    )
    error = FleetError(
        f"Every control plane must have the same extenders, but this run does not reach {', '.join(behind)}.",
        f"List every control plane in kube_control_plane, and first run site.yml with --limit {limit}.",
    )
    return [str(error)]
