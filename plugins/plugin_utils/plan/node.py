"""Plans a GPU node's labels and taints, and its proof."""

from .. import marks
from ..classes.base import NodeClass, Plugin
from ..classes.workloads import RUNTIME_CLASS
from ..cluster import nodes, placers
from ..cluster.snapshot import Snapshot
from ..values import Data, dig
from . import health, runtime_choice, sites
from .model import Disturbs, Host, Layer


def labels_of(host: Host, node_class: NodeClass, wanted: Plugin) -> dict[str, str]:
    return {**host.settings["node_labels"], **node_class.labels, **wanted.labels}


def node_marks(
    host: Host, layer: Layer, node_class: NodeClass, wanted: Plugin, node: Data | None, parked: bool
) -> None:
    for key, value in host.settings["node_labels"].items():
        if node_class.labels.get(key, value) != value:
            layer.refuse(f"gpu_node_labels sets {key}, which the {node_class.name} class sets too.", "Use another key.")
    labels, taints = labels_of(host, node_class, wanted), host.settings["node_taints"]
    patch = marks.class_patch(node or {}, labels, taints)
    if not patch and not parked:
        return
    changes = [
        f"{key}-" if value is None else f"{key}={value}"
        for key, value in dig(patch, "metadata", "labels", default={}).items()
    ]
    live = marks.taints_of(node or {})
    added = [taint for taint in taints if taint not in live]
    dropped = [taint for taint in live if taint not in dig(patch, "spec", "taints", default=live)]
    changes += [marks.taint_id(taint) for taint in added] + [marks.taint_id(taint) + "-" for taint in dropped]
    evicts = node is not None and any(taint["effect"] == "NoExecute" for taint in added)
    regrouped = dig(node, "metadata", "labels", marks.VARIANT_LABEL) not in (None, labels.get(marks.VARIANT_LABEL))
    layer.add(
        "mark",
        "label and taint the node" + (f": {', '.join(changes)}" if changes else ""),
        Disturbs.PODS if evicts or regrouped else Disturbs.NOTHING,
        labels=labels,
        taints=taints,
    )


def _was_left_out(node: Data | None) -> bool:
    return node is not None and (marks.has_our_cordon(node) or marks.out_of_service(node) is not None)


def _awaits_proof(node: Data, node_class: NodeClass) -> bool:
    # A node that is only adopted needs none, unless its pods take a way through the scheduler that may be new.
    newly_placed = node_class.has_placer and dig(node, "metadata", "labels", marks.CLASS_LABEL) is None
    return newly_placed or marks.is_unproven(node) or _was_left_out(node)


def proof(
    host: Host, layer: Layer, wanted: Plugin | None, snapshot: Snapshot | None, changing: bool, disturbed: bool
) -> None:
    """`changing` says that some other layer has work; `disturbed`, that the work could break GPU pods."""
    node_class, node = host.node_class, snapshot.nodes.get(host.node_name) if snapshot else None
    if node_class is None:
        meant_for_gpus = marks.class_of(node) or dig(node, "metadata", "labels", marks.TAKEN_LABEL)
        if meant_for_gpus and (disturbed or _was_left_out(node)):
            layer.refuse(
                "The node is a GPU node that needs its proof, but the host has no gpu_class.",
                "Set gpu_class and run site.yml, or run again the playbook that took the node out.",
            )
        elif node is not None and (disturbed or _was_left_out(node)):
            layer.add("prove", "wait until the node is Ready, and only then admit workloads")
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
    if wanted is None or not (host.cards or host.vendor):
        return  # which is refused
    measured, resources = sites.memory(host)[1], sites.resources(host, node_class)
    # A new driver can change how much of its memory a card shows.
    measured = measured and not disturbed
    maker, count = health.maker(host.vendor), len(host.class_cards)
    known = marks.proven_cards(node).get(maker)
    layer.data.update(
        resources=resources,
        measured=measured,
        daemon_sets=wanted.daemon_sets,
        runtime_class=_runtime_class(host, node_class),
        cards={maker: count},
    )
    amounts = ", ".join(f"{name}: {count}" if measured else name for name, count in resources.items())
    if node is None or snapshot is None or disturbed or _awaits_proof(node, node_class) or count > (known or count):
        what = "open a card" if host.vendor else "compute on a card"
        layer.add("prove", f"wait for {amounts}, {what} from a pod, and only then admit workloads")
        return
    lacking = nodes.shortfall(node, resources, wanted.daemon_sets, snapshot.plugin_pods.get(host.node_name, []))
    lacking = lacking or nodes.miscounted(node, node_class.leftovers.counts, count)
    lacking = lacking or placers.fault(node_class, snapshot.fetch)
    if changing or lacking:
        layer.add("wait", f"wait for {amounts}" + ("" if changing else f"; now {lacking}"))
    if count != known:
        layer.add("count", f"remember that the node has {count} card(s)" + (f", not {known}" if known else ""))


def _runtime_class(host: Host, node_class: NodeClass) -> str | None:
    """Name the one that leads to the nvidia runtime, where that is not the default. Docker takes none."""
    if node_class.default_runtime != "nvidia":
        return None if runtime_choice.choose(host, None) in ("docker", "none") else RUNTIME_CLASS
    return None if host.settings["runtime_default"] or host.vendor else RUNTIME_CLASS
