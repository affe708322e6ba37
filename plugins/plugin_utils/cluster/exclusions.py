"""Keeps other people's DaemonSets off the nodes that have one of our labels, and lets them back.

A changed template would restart their pods on every node, so they use OnDelete for as long as the change lasts.
"""

import json

from ..kube import marks, nodes
from ..kube.manifests import daemon_set_path, without_label
from ..model.values import Data, dig, read_record
from . import drain, objects
from .api import Api
from .patching import patch_node

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def _terms(daemon_set: Data) -> list[Data]:
    path = ("spec", "template", "spec", "affinity", "nodeAffinity", _REQUIRED, "nodeSelectorTerms")
    return list(dig(daemon_set, *path, default=[]))


def _rewrite(api: Api, daemon_set: Data, terms: list[Data], strategy: Data, note: Data) -> None:
    """With no terms, the mappings that held them go too, so that the template is again the one that its pods have."""
    affinity = dig(daemon_set, "spec", "template", "spec", "affinity", default={})
    wanted: Data | None = {"nodeAffinity": {_REQUIRED: {"nodeSelectorTerms": terms} if terms else None}}
    if not terms and set(affinity.get("nodeAffinity", {})) <= {_REQUIRED}:
        wanted = {"nodeAffinity": None} if set(affinity) - {"nodeAffinity"} else None
    patch = {
        "metadata": {"resourceVersion": daemon_set["metadata"]["resourceVersion"], "annotations": note},
        "spec": {"updateStrategy": {"rollingUpdate": None, **strategy}, "template": {"spec": {"affinity": wanted}}},
    }
    api.call("PATCH", daemon_set_path(daemon_set), patch, "application/merge-patch+json")


def keep_off(api: Api, name: str, paths: list[str], label: str) -> None:
    """Label the node, and return once the pods of these DaemonSets have left it."""
    uids = set()
    with objects.lease(api):
        patch_node(
            api, name, lambda node: marks.label_patch(node, label, dig(node, "metadata", "labels", label) or "true")
        )
        for daemon_set in filter(None, map(api.get, paths)):
            uids.add(daemon_set["metadata"]["uid"])
            if label == marks.TAKEN_LABEL and marks.obeys_operators_switch(daemon_set):
                patch_node(api, name, lambda node: marks.operators_plugin_patch(node, runs=False))
                continue
            terms = _terms(daemon_set) or [{}]
            if not all(without_label(label) in term.get("matchExpressions", []) for term in terms):
                terms = [
                    {**t, "matchExpressions": [*t.get("matchExpressions", []), without_label(label)]} for t in terms
                ]
                before = json.dumps({"format": marks.FORMAT, "updateStrategy": daemon_set["spec"]["updateStrategy"]})
                note = dig(daemon_set, "metadata", "annotations", label, default=before)
                _rewrite(api, daemon_set, terms, {"type": "OnDelete"}, {label: note})
    drain.await_gone(api, name, lambda pod: nodes.owner(pod).get("uid") in uids)


def let_back(api: Api, name: str, label: str) -> bool:
    """Take the label off the node. If it is the last that has it, the DaemonSets become as they were."""
    if dig(api.get(f"/api/v1/nodes/{name}"), "metadata", "labels", label) is None:
        return False
    with objects.lease(api):
        if all(node["metadata"]["name"] == name for node in api.items("/api/v1/nodes", labelSelector=label)):
            for daemon_set in list(api.items("/apis/apps/v1/daemonsets")):
                if dig(daemon_set, "metadata", "annotations", label):
                    _restore(api, daemon_set, label)
        if label == marks.TAKEN_LABEL:
            patch_node(api, name, lambda node: marks.operators_plugin_patch(node, runs=True))
        return patch_node(api, name, lambda node: marks.label_patch(node, label, None))


def _restore(api: Api, daemon_set: Data, label: str) -> None:
    before = read_record(
        daemon_set["metadata"]["annotations"][label],
        {"updateStrategy": dict},
        f"The annotation {label} of the DaemonSet {nodes.title(daemon_set)}",
        f"Remove it and the affinity against {label}, and set the DaemonSet's updateStrategy as you want it.",
    )
    terms = []
    for term in _terms(daemon_set):
        rules = [each for each in term.get("matchExpressions", []) if each != without_label(label)]
        terms.append({key: value for key, value in {**term, "matchExpressions": rules}.items() if value})
    _rewrite(api, daemon_set, list(filter(None, terms)), before["updateStrategy"], {label: None})
