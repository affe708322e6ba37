"""Plans what a class runs in the cluster: its plugin, and its extender or Volcano."""

from ..classes import workloads
from ..classes.base import NAMESPACE, NodeClass, Plugin, Site, main_container
from ..cluster import nodes, objects, revisions
from ..cluster.snapshot import Snapshot
from ..values import Data, contains, dig, merged
from . import isolation, volcano
from .model import Disturbs, Host, Layer
from .target import Target


def plugin(host: Host, layer: Layer, node_class: NodeClass, site: Site, wanted: Plugin, target: Target) -> None:
    snapshot = target.snapshot
    _refuse_misfits(host, layer, node_class, site)
    live = site.deployed(wanted.daemon_sets[0])
    extender = workloads.extender(site, node_class.extender) if node_class.extender else []
    extender = [_with_requests(each, site, snapshot) for each in extender]
    shared = [] if host.vendor else _runtime_class(target)
    layer.data.update(
        objects=[*shared, *extender, *(_with_requests(each, site, snapshot) for each in wanted.objects)],
        absent=wanted.unwanted,
        extender=extender,
        daemon_sets=wanted.daemon_sets,
        releases={wanted.chart["release"]: wanted.chart["digest"]} if wanted.chart else {},
        class_wide=_class_wide_change(node_class, site, wanted) if live else "",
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
        if site.settings["toolkit_isolation"] is False and isolation.is_in_place(host, node_class, site):
            layer.data["class_wide"] = "gpu_toolkit_isolation"
    outdated = {
        each["metadata"]["name"]
        for each in differing
        if each["kind"] == "DaemonSet"
        and not contains(dig(_live(snapshot, each), "spec", "template"), each["spec"]["template"])
    }
    if chart := wanted.chart:
        its = [name for name in wanted.daemon_sets if name not in wanted.bystanders]
        changed = not all(_has_values(site.deployed(name), chart) for name in its)
        outdated.update(its if changed else [])
        if changed or chart.get("stale"):
            text = f"{'upgrade' if live else 'install'} {chart['title']} {chart['version']} as {chart['release']}"
            layer.add("deploy", text, charts=[chart])
    if node_class.volcano_mode:
        volcano.plan(host, layer, node_class.volcano_mode, target)

    pods = snapshot.plugin_pods.get(host.node_name, []) if snapshot and host.joined else []
    isolation_changes = workloads.isolates(nodes.pod_of(wanted.daemon_sets[0], pods)) != wanted.isolates
    # The class's other nodes may have changed already, so there is no leaving things as they are.
    layer.data["isolation_begun"] = isolation_changes and bool(live) and not layer.data["class_wide"]
    for name in wanted.daemon_sets:
        pod = nodes.pod_of(name, pods)
        if pod and (name in outdated or revisions.is_stale(pod, site.deployed(name) or {}, site.fetch)):
            serves = name not in wanted.bystanders
            disturbs = Disturbs.PODS if serves and node_class.pods_need_plugin else Disturbs.SERVICE
            if_vacant = Disturbs.SERVICE if isolation_changes and disturbs == Disturbs.PODS else None
            layer.add("replace", f"replace the pod of {name}, which is out of date", disturbs, if_vacant)
            if serves:
                _rescale(host, layer, node_class, pod)
    if snapshot and host.joined and layer.steps:
        changing = [(each, _live(snapshot, each)) for each in (*differing, *unwanted)]
        whole_class = layer.data["class_wide"] or layer.data["isolation_begun"] or layer.has("rescale")
        layer.data["before"] = {
            **_what_was(site, wanted, changing, pods),
            "class": node_class.name,
            "whole_class": bool(whole_class),
        }


def _with_requests(wanted: Data, site: Site, snapshot: Snapshot | None) -> Data:
    """They are no reason to replace a plugin that serves, so a DaemonSet gets them with its next change."""
    if wanted["kind"] != "DaemonSet" or contains(_live(snapshot, wanted), wanted):
        return wanted
    pod = workloads.requesting(wanted["spec"]["template"]["spec"], site.fetch)
    return merged(wanted, {"spec": {"template": {"spec": pod}}})


def _what_was(site: Site, wanted: Plugin, changing: list[tuple[Data, Data | None]], pods: list[Data]) -> Data:
    """For a rollback. A run for other nodes may have changed a DaemonSet already, so the node's own pod counts."""
    before = {objects.path_of(each): live for each, live in changing if live and each["kind"] != "Secret"}
    ours = [each["metadata"]["name"] for each in wanted.objects if each["kind"] == "DaemonSet"]
    for name in ours:
        live, pod = site.deployed(name), nodes.pod_of(name, pods)
        template = live and pod and revisions.template_of(pod, live, site.fetch)
        if live and template and template != live["spec"]["template"]:
            before[objects.path_of(live)] = {**live, "spec": {**live["spec"], "template": template}}
    first = wanted.daemon_sets[0]
    release = {"daemon_set": first, "digest": workloads.release_digest(site.deployed(first))}
    charts = [wanted.chart] if wanted.chart and site.deployed(first) else []
    return {
        "objects": list(map(objects.as_manifest, before.values())),
        "releases": [{**release, "release": each["release"], "namespace": each["namespace"]} for each in charts],
        # These are new.
        "daemon_sets": [name for name in ours if not site.deployed(name)],
        "policies": [
            objects.path_of(each) for each, live in changing if not live and "AdmissionPolicy" in each["kind"]
        ],
    }


def _runtime_class(target: Target) -> list[Data]:
    """Many charts name it. One that somebody else made keeps its handler, which can't be changed."""
    ours = workloads.runtime_class(target.version)
    return [ours] if dig(_live(target.snapshot, ours), "handler") in (None, ours["handler"]) else []


def _class_wide_change(node_class: NodeClass, site: Site, wanted: Plugin) -> str:
    """Name a variable that has changed, and in which the nodes of a class can't differ."""
    name, unit = wanted.daemon_sets[0], node_class.unit
    if unit and unit.of(site.container(name)) != site.settings[unit.key]:
        return f"gpu_{unit.key}"
    if workloads.isolates(dig(site.deployed(name), "spec", "template")) != wanted.isolates:
        return "gpu_toolkit_isolation"
    return str(dig(wanted.chart, "class_wide", default=""))


def _rescale(host: Host, layer: Layer, node_class: NodeClass, pod: Data) -> None:
    unit = node_class.unit
    if unit and (old := unit.of(main_container(pod))) != (new := host.settings[unit.key]):
        restart = ", and restart the extender" if node_class.extender else ""
        layer.add("rescale", f"change gpu_{unit.key} from {old} to {new}{restart}", Disturbs.PODS)
        layer.notes.append(
            f"With gpu_{unit.key} {new} in place of {old}, every pod's request of "
            f"{[*node_class.proof.request(host.settings)][-1]} means another amount of memory. "
            "Change your workloads to match."
        )


def _live(snapshot: Snapshot | None, wanted: Data) -> Data | None:
    if snapshot and wanted["kind"] == "DaemonSet":
        return snapshot.daemon_set(NAMESPACE, wanted["metadata"]["name"])
    return snapshot.fetch(objects.path_of(wanted)) if snapshot else None


def _has_values(daemon_set: Data | None, chart: Data) -> bool:
    pods = dig(daemon_set, "spec", "template", "metadata")
    labelled = "pod_labels" not in chart or dig(pods, "labels", workloads.PLUGIN_LABEL)
    return bool(labelled and dig(pods, "annotations", workloads.DIGEST) == chart["digest"])


def _refuse_misfits(host: Host, layer: Layer, node_class: NodeClass, site: Site) -> None:
    layer.refusals += map(str, node_class.misfits(site))
    if node_class.vendor:
        return  # the rest concerns NVIDIA's runtime
    if not host.settings["runtime_default"] and not node_class.suits_runtime_class:
        layer.refuse(f"The {node_class.name} class has no use for a RuntimeClass.", "Unset gpu_runtime_default.")
