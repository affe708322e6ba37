"""Plans taking a node over from a device plugin that is not ours."""

import json
import re
from collections.abc import Iterable

from ... import classes
from ...classes.base import NodeClass, NodeContext, Plugin
from ...classes.makers import NVIDIA, Maker
from ...kube import manifests, marks, nodes
from ...model.layer import Disturbs
from ...model.roles import NodeLayer
from ...model.values import Data, dig
from ..common.draft import Draft
from ..device_plugin import node_context
from .planner import labels_of

_OPERANDS = "nvidia.com/gpu.deploy.operands"  # where it is false, the GPU Operator runs nothing


def is_gpu_plugin(pod: Data, maker: Maker = NVIDIA) -> bool:
    spec = pod["spec"]
    if not any("device-plugins" in dig(volume, "hostPath", "path", default="") for volume in spec.get("volumes", [])):
        return False
    return any(re.search(maker.plugin_image, container["image"]) for container in spec["containers"])


def is_foreign_plugin(daemon_set: Data, maker: Maker = NVIDIA) -> bool:
    pod = daemon_set["spec"]["template"]
    return not marks.runs_our_plugin(daemon_set) and (is_gpu_plugin(pod, maker) or _holds_cards_otherwise(pod, maker))


def _holds_cards_otherwise(pod: Data, maker: Maker) -> bool:
    commands = (" ".join([*each.get("command", []), *each.get("args", [])]) for each in pod["spec"]["containers"])
    return bool(maker.other_holders) and any(re.search(maker.other_holders, each) for each in commands)


def plan(draft: Draft, node_class: NodeClass, context: NodeContext, wanted: Plugin) -> None:
    if "device_plugin" not in draft.wanted and "node_class" not in draft.wanted:
        return
    labels = {"kubernetes.io/os": "linux", **context.labels, **labels_of(draft.host, node_class, wanted)}
    # Until the node has its class, a run may have been cut off while the other plugin was still stopping.
    resumed = marks.TAKEN_LABEL in labels and not marks.class_of(draft.node)
    if resumed and labels.pop(marks.TAKEN_LABEL) == marks.FROM_OPERATOR:
        labels[marks.OPERATORS_SWITCH] = "true"
    layer = draft.node_class
    if draft.snapshot and node_class.maker is NVIDIA and labels.get(_OPERANDS) != "false":
        _refuse_operators_reach(draft, node_class, labels, draft.snapshot.daemon_sets)
    for daemon_set in draft.snapshot.daemon_sets if draft.snapshot else []:
        pod = daemon_set["spec"]["template"]["spec"]
        if is_foreign_plugin(daemon_set, node_class.maker) and nodes.selects(pod, labels):
            allowed = (draft.host.settings["gpu_takeover"] or resumed) and "node_class" in draft.wanted
            # Such a one's pods are in no resource's count.
            unseen = _holds_cards_otherwise(daemon_set["spec"]["template"], node_class.maker)
            _take(layer, daemon_set, allowed, Disturbs.PODS if unseen else _disturbs(draft, node_class, context))


def _refuse_operators_reach(
    draft: Draft, node_class: NodeClass, labels: dict[str, str], daemon_sets: Iterable[Data]
) -> None:
    """For what the GPU Operator would do to the node later, which no takeover of its plugin prevents."""
    remedy = f"Label the node {_OPERANDS}=false; one that has yet to join, through gpu_node_labels."
    if node_class.layout and labels.get("nvidia.com/gpu.deploy.mig-manager") == "true":
        draft.node_class.refuse("The GPU Operator's MIG manager runs on this node, and would undo our layout.", remedy)
    # It fills the label in for each GPU node that it finds, and gives it another value while it changes a driver.
    is_undecided = not marks.class_of(draft.node) and labels.get(marks.OPERATORS_SWITCH) not in ("true", "false")
    if is_undecided and any(map(marks.obeys_operators_switch, daemon_sets)):
        draft.node_class.refuse("The cluster's GPU Operator would start its own plugin on this node too.", remedy)


def _disturbs(draft: Draft, node_class: NodeClass, context: NodeContext) -> Disturbs:
    """Running pods keep their cards, and go on being counted, where our plugin offers just what the other did."""
    offered = classes.in_use_on(draft.node, node_class, context.fetch)
    if not offered:
        return Disturbs.SERVICE
    same = offered == node_context.resources(draft.host, node_class)
    return Disturbs.SERVICE if same and not node_class.pods_need_plugin else Disturbs.PODS


def _take(layer: NodeLayer, daemon_set: Data, allowed: bool, disturbs: Disturbs) -> None:
    name, metadata = nodes.title(daemon_set), daemon_set["metadata"]
    release = dig(metadata, "annotations", "meta.helm.sh/release-name")
    operators = [f"{owner['kind']} {owner['name']}" for owner in metadata.get("ownerReferences", [])]
    owners = ", ".join([f"Helm release {release}"] * bool(release) + operators) or "applied by hand"
    found = f"The DaemonSet {name} ({owners}) runs another GPU plugin on this node, and two would fight over its cards."
    by_label = marks.obeys_operators_switch(daemon_set)
    if operators and not by_label:
        layer.refuse(found, "Have its operator keep it off the node, since that would undo a change of ours.")
    elif not allowed:
        layer.refuse(found, "Run site.yml with gpu_takeover=true to have it kept off this node, or remove it.")
    else:
        paths = [*layer.data.get("foreign", []), manifests.daemon_set_path(daemon_set)]
        layer.add(
            "takeover",
            f"keep {name} ({owners}) off this node, in place of which ours runs",
            disturbs,
            data={"foreign": paths},
        )
        layer.notes.append(
            f"The node gets the label {marks.OPERATORS_SWITCH}=false. The Operator's other pods stay on it."
            if by_label
            else f"{name} gets the update strategy OnDelete and the node affinity "
            f"{json.dumps(manifests.without_label(marks.TAKEN_LABEL))}. Add that to its "
            f"{'values' if release else 'manifest'}, or remove it once every node is taken over: applied anew, it "
            "could come back."
        )
