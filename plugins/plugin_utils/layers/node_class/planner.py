"""Plans a GPU node's labels and taints."""

from ...classes.base import NodeClass, Plugin
from ...kube import marks
from ...model.layer import Disturbs
from ...model.roles import NodeLayer
from ...model.values import Data, dig
from ..common.host import Host
from . import features


def labels_of(host: Host, node_class: NodeClass, wanted: Plugin) -> dict[str, str]:
    present = (
        features.PRESENT if host.settings["gpu_present_labels"] and node_class.maker.needs("nvidia_driver") else {}
    )
    return {**present, **host.settings["gpu_node_labels"], **node_class.labels, **wanted.labels}


def plan(host: Host, layer: NodeLayer, node_class: NodeClass, wanted: Plugin, node: Data | None, parked: bool) -> None:
    for key, value in host.settings["gpu_node_labels"].items():
        if node_class.labels.get(key, value) != value:
            layer.refuse(f"gpu_node_labels sets {key}, which the {node_class.name} class sets too.", "Use another key.")
    labels, taints = labels_of(host, node_class, wanted), host.settings["gpu_node_taints"]
    patch = marks.class_patch(node or {}, labels, taints)
    if not patch and not parked:
        return
    changes = [
        f"remove {key}" if value is None else f"{key}={value}"
        for key, value in dig(patch, "metadata", "labels", default={}).items()
    ]
    live = marks.taints_of(node or {})
    added = [taint for taint in taints if taint not in live]
    dropped = [taint for taint in live if taint not in dig(patch, "spec", "taints", default=live)]
    changes += [marks.taint_id(taint) for taint in added] + [f"remove {marks.taint_id(taint)}" for taint in dropped]
    evicts = node is not None and any(taint["effect"] == "NoExecute" for taint in added)
    regrouped = dig(node, "metadata", "labels", marks.VARIANT_LABEL) not in (None, labels.get(marks.VARIANT_LABEL))
    unchanged = f"start the plugin of the {node_class.name} class again" if parked else "label and taint the node"
    layer.add(
        "label",
        f"label and taint the node: {', '.join(changes)}" if changes else unchanged,
        Disturbs.PODS if evicts or regrouped else Disturbs.NOTHING,
        data={"labels": labels, "taints": taints},
    )
