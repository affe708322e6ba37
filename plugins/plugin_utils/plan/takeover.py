"""Plans taking a node over from a device plugin that is not ours."""

import json
import re

from .. import classes, marks
from ..classes.base import NodeClass, Plugin, Site, Vendor
from ..classes.workloads import PLUGIN_LABEL
from ..cluster import exclusions, nodes
from ..values import Data, dig
from . import sites
from .draft import Draft
from .model import Disturbs, Layer
from .node import labels_of

_GPU_PLUGIN_IMAGE = re.compile(r"((?<!rocm/)k8s|nvidia(-gpu)?|volcano.*)-device-plugin|gpushare|/hami:|gpu-manager")
_OTHER_HOLDERS = re.compile(r"\b(mps-control-daemon|gpu-kubelet-plugin|nvidia-dra-plugin)\b")


def is_gpu_plugin(pod: Data, vendor: Vendor | None = None) -> bool:
    spec, pattern = pod["spec"], re.compile(vendor.plugin_image) if vendor else _GPU_PLUGIN_IMAGE
    paths = [dig(volume, "hostPath", "path", default="") for volume in spec.get("volumes", [])]
    images = [container["image"] for container in spec["containers"]]
    return any("device-plugins" in path for path in paths) and any(map(pattern.search, images))


def is_foreign_plugin(daemon_set: Data, vendor: Vendor | None) -> bool:
    ours = dig(daemon_set, "metadata", "labels", PLUGIN_LABEL) is not None
    pod = daemon_set["spec"]["template"]
    return not ours and (is_gpu_plugin(pod, vendor) or (not vendor and _holds_cards_otherwise(pod)))


def _holds_cards_otherwise(pod: Data) -> bool:
    """An MPS daemon makes the cards exclusive, and NVIDIA's DRA driver hands them out. Its compute domains do not."""
    commands = (" ".join([*each.get("command", []), *each.get("args", [])]) for each in pod["spec"]["containers"])
    return any(map(_OTHER_HOLDERS.search, commands))


def plan(draft: Draft, node_class: NodeClass, site: Site, wanted: Plugin) -> None:
    if not {"device_plugin", "node_class"} & set(draft.wanted):
        return
    labels = {"kubernetes.io/os": "linux", **site.labels, **labels_of(draft.host, node_class, wanted)}
    # Until the node has its class, a run may have been cut off while the other plugin was still stopping.
    resumed = marks.TAKEN_LABEL in labels and not marks.class_of(draft.node)
    if resumed:
        del labels[marks.TAKEN_LABEL]
    layer = draft.layers["node_class"]
    for daemon_set in draft.snapshot.daemon_sets if draft.snapshot else []:
        pod = daemon_set["spec"]["template"]["spec"]
        if is_foreign_plugin(daemon_set, node_class.vendor) and nodes.selects(pod, labels):
            allowed = (draft.host.settings["takeover"] or resumed) and "node_class" in draft.wanted
            unseen = _holds_cards_otherwise(daemon_set["spec"]["template"])  # its pods are in no resource's count
            _take(layer, daemon_set, allowed, Disturbs.PODS if unseen else _disturbs(draft, node_class))


def _disturbs(draft: Draft, node_class: NodeClass) -> Disturbs:
    """Running pods keep their cards, and go on being counted, where our plugin offers just what the other did."""
    names = classes.resources_among(nodes.resource_names(draft.node), node_class)
    offered = {name: count for name in names if (count := nodes.allocatable(draft.node or {}, name))}
    if not offered:
        return Disturbs.SERVICE
    same = offered == sites.resources(draft.host, node_class)
    return Disturbs.SERVICE if same and not node_class.pods_need_plugin else Disturbs.PODS


def _take(layer: Layer, daemon_set: Data, allowed: bool, disturbs: Disturbs) -> None:
    name, metadata = nodes.title(daemon_set), daemon_set["metadata"]
    release = dig(metadata, "annotations", "meta.helm.sh/release-name")
    operators = [f"{owner['kind']} {owner['name']}" for owner in metadata.get("ownerReferences", [])]
    owners = ", ".join([f"Helm release {release}"] * bool(release) + operators) or "applied by hand"
    found = f"The DaemonSet {name} ({owners}) runs another GPU plugin on this node, and two would fight over its cards."
    if operators:
        layer.refuse(
            found,
            "Have its operator keep it off the node. For the GPU Operator, label the node "
            "nvidia.com/gpu.deploy.device-plugin=false.",
        )
    elif not allowed:
        layer.refuse(found, "Run site.yml with gpu_takeover=true to have it kept off this node, or remove it.")
    else:
        paths = [*layer.data.get("foreign", []), exclusions.path_of(daemon_set)]
        layer.add(
            "takeover", f"keep {name} ({owners}) off this node, in place of which ours runs", disturbs, foreign=paths
        )
        layer.notes.append(
            f"{name} gets the update strategy OnDelete and the node affinity "
            f"{json.dumps(exclusions.rule(marks.TAKEN_LABEL))}. Add that to its "
            f"{'values' if release else 'manifest'}, or remove it once every node is taken over: applied anew, it "
            "could come back."
        )
