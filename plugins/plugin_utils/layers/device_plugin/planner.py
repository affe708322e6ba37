"""Plans what a class runs in the cluster: its plugin, and its extender or scheduler."""

from ... import classes
from ...classes import workloads
from ...classes.base import NodeClass, NodeContext, Plugin, main_container
from ...kube import manifests, marks, nodes, revisions
from ...kube.manifests import NAMESPACE
from ...kube.snapshot import Snapshot
from ...model.layer import Disturbs
from ...model.roles import EarlierObjects, PluginLayer
from ...model.values import Data, contains, dig, merged
from ...model.work import Chart
from ..common.host import Host
from ..common.target import Target
from . import isolation


def plan(
    host: Host, layer: PluginLayer, node_class: NodeClass, context: NodeContext, wanted: Plugin, target: Target
) -> None:
    snapshot = target.snapshot
    _refuse_misfits(host, layer, node_class, context)
    live = context.deployed(wanted.daemon_sets[0])
    extender = workloads.extender(context, node_class.extender) if node_class.extender else []
    extender = [_with_requests(each, context, snapshot) for each in extender]
    shared = _runtime_class(target) if node_class.maker.needs("container_toolkit") else []
    layer.data.update(
        {
            "objects": [*shared, *extender, *(_with_requests(each, context, snapshot) for each in wanted.objects)],
            "absent": wanted.unwanted,
            "extender": extender,
            "daemon_sets": wanted.daemon_sets,
            "releases": {wanted.chart["release"]: wanted.chart["digest"]} if wanted.chart else {},
            "class_wide": _class_wide_change(node_class, context, wanted) if live else "",
        },
    )
    differing = [each for each in layer.data["objects"] if not contains(_live(snapshot, each), each)]
    if differing:
        layer.diff += [f"{each['kind']} {each['metadata']['name']}" for each in differing]
        images = dict.fromkeys(
            each["spec"]["template"]["spec"]["containers"][0]["image"]
            for each in differing
            if each["kind"] == "DaemonSet"
        )
        what = ", ".join(images or (each["kind"] for each in differing))
        layer.add("deploy", f"{'update' if live else 'deploy'} what the {node_class.name} class runs: {what}")
    if unwanted := [each for each in wanted.unwanted if _live(snapshot, each)]:
        names = ", ".join(dict.fromkeys(each["metadata"]["name"] for each in unwanted))
        layer.add("deploy", f"remove what the {node_class.name} class no longer needs: {names}")
        if context.settings["gpu_toolkit_isolation"] is False and isolation.is_in_place(host, node_class, context):
            layer.data["class_wide"] = "gpu_toolkit_isolation"
    outdated = {
        each["metadata"]["name"]
        for each in differing
        if each["kind"] == "DaemonSet"
        and not contains(dig(_live(snapshot, each), "spec", "template"), each["spec"]["template"])
    }
    if chart := wanted.chart:
        its = [name for name in wanted.daemon_sets if name not in wanted.companions]
        changed = not all(_has_values(context.deployed(name), chart) for name in its)
        outdated.update(its if changed else [])
        if changed or chart.get("stale"):
            text = f"{'upgrade' if live else 'install'} {chart['title']} {chart['version']} as {chart['release']}"
            layer.add("deploy", text, data={"charts": [chart]})
    if node_class.scheduler:
        node_class.scheduler.plan(context, layer, classes.ALL.values())

    pods = snapshot.plugin_pods.get(host.node_name, []) if snapshot and host.joined else []
    isolation_changes = workloads.isolates(nodes.pod_of(wanted.daemon_sets[0], pods)) != wanted.isolates
    # The class's other nodes may have changed already, so there is no leaving things as they are.
    layer.data["isolation_begun"] = isolation_changes and bool(live) and not layer.data["class_wide"]
    for name in wanted.daemon_sets:
        pod = nodes.pod_of(name, pods)
        if pod and (name in outdated or revisions.is_stale(pod, context.deployed(name) or {}, context.fetch)):
            serves = name not in wanted.companions
            disturbs = Disturbs.PODS if serves and node_class.pods_need_plugin else Disturbs.SERVICE
            if_vacant = Disturbs.SERVICE if isolation_changes and disturbs == Disturbs.PODS else None
            layer.add("replace", f"replace the pod of {name}, which is out of date", disturbs, if_vacant)
            if serves:
                _rescale(host, layer, node_class, pod)
    if snapshot and host.joined and layer.steps:
        changing = [(each, _live(snapshot, each)) for each in (*differing, *unwanted)]
        whole_class = layer.data["class_wide"] or layer.data["isolation_begun"] or layer.has("rescale")
        layer.data["before"] = {
            **_what_was(node_class, context, wanted, changing, pods),
            "whole_class": bool(whole_class),
        }


def _with_requests(wanted: Data, context: NodeContext, snapshot: Snapshot | None) -> Data:
    """They are no reason to replace a plugin that serves, so a DaemonSet gets them with its next change."""
    if wanted["kind"] != "DaemonSet" or contains(_live(snapshot, wanted), wanted):
        return wanted
    pod = workloads.requesting(wanted["spec"]["template"]["spec"], context.fetch)
    return merged(wanted, {"spec": {"template": {"spec": pod}}})


def _what_was(
    node_class: NodeClass,
    context: NodeContext,
    wanted: Plugin,
    changing: list[tuple[Data, Data | None]],
    pods: list[Data],
) -> EarlierObjects:
    """For a rollback. A run for other nodes may have changed a DaemonSet already, so the node's own pod counts."""
    before = {manifests.path_of(each): live for each, live in changing if live and each["kind"] != "Secret"}
    ours = [each["metadata"]["name"] for each in wanted.objects if each["kind"] == "DaemonSet"]
    for name in ours:
        live, pod = context.deployed(name), nodes.pod_of(name, pods)
        template = live and pod and revisions.template_of(pod, live, context.fetch)
        if live and template and template != live["spec"]["template"]:
            before[manifests.path_of(live)] = {**live, "spec": {**live["spec"], "template": template}}
    first = wanted.daemon_sets[0]
    digest = workloads.release_digest(context.deployed(first))
    charts = [wanted.chart] if wanted.chart and context.deployed(first) else []
    return {
        "node_class": node_class.name,
        "whole_class": False,
        "objects": list(map(revisions.as_manifest, before.values())),
        "releases": [
            {"daemon_set": first, "digest": digest, "release": each["release"], "namespace": each["namespace"]}
            for each in charts
        ],
        # These are new.
        "daemon_sets": [name for name in ours if not context.deployed(name)],
        "policies": [
            manifests.path_of(each) for each, live in changing if not live and "AdmissionPolicy" in each["kind"]
        ],
    }


def _runtime_class(target: Target) -> list[Data]:
    """Many charts name it. One that somebody else made keeps its handler, which can't be changed."""
    ours = workloads.runtime_class(target.version)
    return [ours] if dig(_live(target.snapshot, ours), "handler") in (None, ours["handler"]) else []


def _class_wide_change(node_class: NodeClass, context: NodeContext, wanted: Plugin) -> str:
    """Name a variable that has changed, and in which the nodes of a class can't differ."""
    name, unit = wanted.daemon_sets[0], node_class.unit
    if unit and unit.of(context.container(name)) != context.settings[unit.key]:
        return unit.key
    if workloads.isolates(dig(context.deployed(name), "spec", "template")) != wanted.isolates:
        return "gpu_toolkit_isolation"
    return wanted.chart.get("class_wide", "") if wanted.chart else ""


def _rescale(host: Host, layer: PluginLayer, node_class: NodeClass, pod: Data) -> None:
    unit = node_class.unit
    if unit and (old := unit.of(main_container(pod))) != (new := host.settings[unit.key]):
        restart = ", and restart the extender" if node_class.extender else ""
        layer.add("rescale", f"change {unit.key} from {old} to {new}{restart}", Disturbs.PODS)
        layer.notes.append(
            f"With {unit.key} {new} in place of {old}, every pod's request of "
            f"{[*node_class.proof.request(host.settings)][-1]} means another amount of memory. "
            "Change your workloads to match."
        )


def _live(snapshot: Snapshot | None, wanted: Data) -> Data | None:
    if snapshot and wanted["kind"] == "DaemonSet":
        return snapshot.daemon_set(NAMESPACE, wanted["metadata"]["name"])
    return snapshot.fetch(manifests.path_of(wanted)) if snapshot else None


def _has_values(daemon_set: Data | None, chart: Chart) -> bool:
    pods = dig(daemon_set, "spec", "template", "metadata")
    labelled = "pod_labels" not in chart or dig(pods, "labels", marks.PLUGIN_LABEL)
    return bool(labelled and dig(pods, "annotations", workloads.DIGEST) == chart["digest"])


def _refuse_misfits(host: Host, layer: PluginLayer, node_class: NodeClass, context: NodeContext) -> None:
    layer.refusals += map(str, node_class.misfits(context))
    needs_default = node_class.maker.needs("container_toolkit") and not node_class.suits_runtime_class
    if needs_default and not host.settings["gpu_runtime_default"]:
        layer.refuse(f"The {node_class.name} class has no use for a RuntimeClass.", "Unset gpu_runtime_default.")
