"""Plans what a node must show before it counts as serving: a wait, or a proof."""

from ... import classes
from ...classes import scheduling
from ...classes.base import NodeClass, Plugin
from ...classes.workloads import RUNTIME_CLASS
from ...kube import marks, nodes, quarantine
from ...kube.snapshot import Snapshot
from ...model.layer import Disturbs
from ...model.roles import VerifyLayer
from ...model.values import Data, dig
from ..common.host import Host
from ..container_runtime import choice as runtime_choice
from ..device_plugin import node_context
from ..node_class import features
from ..node_class.planner import labels_of
from . import adapters


def _was_left_out(node: Data | None) -> bool:
    return node is not None and (marks.has_our_cordon(node) or marks.out_of_service(node) is not None)


def _awaits_proof(node: Data, node_class: NodeClass, wanted: Plugin) -> bool:
    # A node that is only adopted needs none, unless its pods take a way through the scheduler that may be new.
    newly_placed = node_class.has_scheduling and dig(node, "metadata", "labels", marks.CLASS_LABEL) is None
    in_doubt = bool(quarantine.findings(node) or quarantine.failed_burn_in(node))
    offers_more = bool(wanted.further_resources) and not wanted.labels.items() <= node["metadata"]["labels"].items()
    return newly_placed or offers_more or in_doubt or marks.is_unproven(node) or _was_left_out(node)


def plan(
    host: Host, layer: VerifyLayer, wanted: Plugin | None, snapshot: Snapshot | None, changing: bool, disturbed: bool
) -> None:
    """`changing` says that some other layer has work; `disturbed`, that the work could break GPU pods."""
    node_class, node = host.node_class, snapshot.nodes.get(host.node_name) if snapshot else None
    stays_out = marks.in_maintenance(node) and host.settings["gpu_maintenance"] != "back"
    afterwards = "and keep the node in maintenance" if stays_out else "and only then admit workloads"
    if node_class is None:
        meant_for_gpus = marks.class_of(node) or dig(node, "metadata", "labels", marks.TAKEN_LABEL)
        if meant_for_gpus and (disturbed or _was_left_out(node)):
            layer.refuse(
                "The node is a GPU node that needs its proof, but the host has no gpu_class.",
                "Set gpu_class and run site.yml, or run again the playbook that took the node out.",
            )
        elif node is not None and (disturbed or _was_left_out(node)):
            layer.add("prove", f"wait until the node is Ready, {afterwards}")
            return
        if node is None or changing:
            layer.add("wait", "wait until the node is Ready")
            return
        if host.joined_by_us and not nodes.is_ready(node):
            layer.add("wait", f"wait until the node is Ready; now {nodes.not_ready(node)}")
        elif not nodes.is_ready(node):
            layer.notes.append(
                "The node is not Ready. It has no gpu_class and was not joined by us, so it is left alone."
            )
        label = dig(node, "metadata", "labels", marks.CLASS_LABEL)
        if label:
            layer.notes.append(
                f"The host has no gpu_class, but its node is still labelled {marks.CLASS_LABEL}={label}."
            )
        return
    if wanted is None or (not host.cards and host.maker.needs("nvidia_driver")):
        return  # which is refused
    measured, resources = node_context.memory(host)[1], node_context.resources(host, node_class)
    # A new driver can change how much of its memory a card shows.
    measured = measured and not disturbed
    maker, count = host.maker.name, len(host.class_cards)
    known = marks.proven_cards(node).get(maker)
    layer.data.update(
        {
            "resources": resources,
            "measured": measured,
            "daemon_sets": wanted.daemon_sets,
            "runtime_class": _runtime_class(host, node_class),
            "cards": {maker: count},
            "withheld": features.withheld(host, snapshot.daemon_sets if snapshot else ()),
        },
    )
    if wanted.further_resources:
        layer.data["further_resources"] = wanted.further_resources
        resources = {**resources, **wanted.further_resources}
    amounts = ", ".join(f"{name}: {count}" if measured else name for name, count in resources.items())
    if (
        node is None
        or snapshot is None
        or disturbed
        or _awaits_proof(node, node_class, wanted)
        or count > (known or count)
    ):
        if burn_in_seconds(host, node):
            _burn_in(host, layer, node, snapshot, disturbed)
        what = "compute on a card" if node_class.proof.runs_cuda else "open a card"
        layer.add("prove", f"wait for {amounts}, {what} from a pod, {afterwards}")
        return
    offered = classes.offered(node, snapshot.fetch)
    lacking = nodes.shortfall(
        node, offered, resources, wanted.daemon_sets, snapshot.plugin_pods.get(host.node_name, [])
    )
    lacking = lacking or nodes.miscounted(node, node_class.leftovers.counts, count)
    lacking = lacking or scheduling.fault(node_class, snapshot.fetch)
    lacking = lacking or adapters.fault(host, wanted.further_resources)
    layer.data["serves"] = not lacking
    if changing or lacking:
        layer.add("wait", f"wait for {amounts}" + ("" if changing else f"; now {lacking}"))
    if marks.readable(node, marks.FEATURES) and marks.readable(node, marks.MANAGED):  # else the node is refused
        described = features.of_host(host)
        # One that gpu_node_labels no longer sets is about to be taken off the node.
        freed = set(marks.record(node, marks.MANAGED)["labels"]) - labels_of(host, node_class, wanted).keys()
        if features.patch(node, described, layer.data["withheld"]) or not freed.isdisjoint(described or ()):
            layer.add("describe", features.STEP)
    if count != known:
        layer.add("count", f"remember that the node has {count} card(s)" + (f", not {known}" if known else ""))


def burn_in_seconds(host: Host, node: Data | None) -> int:
    """A node that has failed a burn-in gets another, whatever this run's settings say."""
    seconds = host.settings["gpu_burn_in_seconds"] or quarantine.failed_burn_in(node).get("seconds", 0)
    return int(seconds) if host.node_class and host.node_class.proof.runs_cuda else 0


def add_burn_in(host: Host, layer: VerifyLayer, node: Data | None, disturbs: Disturbs = Disturbs.NOTHING) -> None:
    if (seconds := burn_in_seconds(host, node)) and not layer.has("burn_in"):
        layer.add("burn_in", f"work the cards for {seconds} s", disturbs, data={"burn_in": seconds})


def _burn_in(host: Host, layer: VerifyLayer, node: Data | None, snapshot: Snapshot | None, disturbed: bool) -> None:
    """A node that we have never proven is not new if it has jobs."""
    has_jobs = bool(snapshot and host.joined and classes.card_holders(snapshot.pods_on(host.node_name), snapshot.fetch))
    known = marks.proven_cards(node).get(host.maker.name)
    unused = not has_jobs and (node is None or disturbed or marks.is_unproven(node))
    is_new = len(host.class_cards) > known if known else unused
    if is_new or quarantine.findings(node) or quarantine.failed_burn_in(node):
        add_burn_in(host, layer, node, Disturbs.PODS if has_jobs else Disturbs.NOTHING)


def _runtime_class(host: Host, node_class: NodeClass) -> str | None:
    """Name the one that leads to the nvidia runtime, where that is not the default. Docker takes none."""
    if node_class.default_runtime != "nvidia":
        return None if runtime_choice.choose(host, None) in ("docker", "none") else RUNTIME_CLASS
    return None if host.settings["gpu_runtime_default"] or not host.maker.needs("container_toolkit") else RUNTIME_CLASS
