"""Finds the DaemonSets beside the plugins, such as dcgm-exporter's, that no node uses."""

from collections.abc import Iterable, Mapping

from ... import classes
from ...kube import marks, nodes
from ...kube.snapshot import Snapshot
from ...model.plan import HostPlan
from ...model.values import Data, dig


def labels_of(node: Data) -> dict[str, str]:
    """A node whose plugin is parked will want its companions again."""
    return {**dig(node, "metadata", "labels", default={}), marks.CLASS_LABEL: marks.class_of(node)}


def unused(daemon_sets: Iterable[Data], labels: Mapping[str, dict[str, str]]) -> list[Data]:
    """`labels` are those of every node of the cluster."""
    ours = [each for each in daemon_sets if dig(each, "metadata", "labels", marks.PLUGIN_LABEL) is not None]
    return [
        each
        for each in ours
        if (pod := each["spec"]["template"]["spec"]).get("nodeSelector", {}).keys() & set(classes.COMPANION_LABELS)
        and not any(nodes.selects(pod, node) for node in labels.values())
    ]


def unused_after(plans: Iterable[HostPlan], snapshot: Snapshot) -> list[str]:
    labels = {name: labels_of(node) for name, node in snapshot.nodes.items()}
    for plan in plans:
        if {"delete_node", "remove_labels"} & set(plan["job"]["steps"]):
            labels[plan["node"]] = {}
        elif "labels" in plan["node_class"]:
            labels[plan["node"]] = plan["node_class"]["labels"]
    return [each["metadata"]["name"] for each in unused(snapshot.daemon_sets, labels)]
