"""The labels, taints and annotations that we put on a Node."""

import json
import re
import time

from ..model.errors import FleetError
from ..model.plan import OutageRecord
from ..model.values import Data, dig, digest, read_record

PLUGIN_LABEL = "gpufleet/plugin"
CLASS_LABEL = "gpufleet/class"
VARIANT_LABEL = "gpufleet/variant"  # which of a class's DaemonSets serves the node, where it has several
CONTROL_PLANE_LABELS = ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master")
UNPROVEN = {"key": "gpufleet/unproven", "effect": "NoSchedule"}
# Which labels and taints are ours to remove, and that a cordon is ours to lift. Each is JSON with a format.
MANAGED = "gpufleet/managed"
CORDON = "gpufleet/cordon"
# While a node is out of service: why, for which run, and what it had before, so that any run can finish the work.
OUT = "gpufleet/out"
# Labels that keep other people's DaemonSets off a node: a plugin for good, and users of the cards for a while.
TAKEN_LABEL = "gpufleet/taken-over"
PARKED_LABEL = "gpufleet/parked"
# The GPU Operator runs its plugin where this is true. Where it is we who made it false, TAKEN_LABEL says so.
OPERATORS_SWITCH, FROM_OPERATOR = "nvidia.com/gpu.deploy.device-plugin", "gpu-operator"
PROOF_LABEL = "gpufleet/proof"  # on a proof's pods
# On a control plane: the extenders that its scheduler was last seen to run with.
EXTENDERS = "gpufleet/extenders"
# How many cards of each maker the node was last seen to serve with.
CARDS = "gpufleet/cards"
# Which of the labels that describe the node's cards are ours to change.
FEATURES = "gpufleet/features"
# Present once the node has been isolated and seen to be so. A policy for the whole cluster says nothing of older pods.
ISOLATED = "gpufleet/isolated"
# What the node is in quarantine for, its recent repairs, and a burn-in that it has failed.
HEALTH = "gpufleet/health"
# On a scheduler's ConfigMap, from our edit until the scheduler has been restarted.
RESTART_DUE = "gpufleet/restart-due"
FORMAT = 1
_FOUND = {"labels": {str: str}, "taints": [{"key": str, "effect": str, "value?": str}]}
_SHAPES: dict[str, Data] = {
    OUT: {"reason": str, "run": str, "maintenance": bool, "class": str, "driver": str, "rescaled": bool},
    MANAGED: {"labels": [str], "taints": [str], "found?": _FOUND},
    EXTENDERS: {"entries": {str: str}},
    CARDS: {"counts": {str: int}},
    FEATURES: {"labels": [str]},
    HEALTH: {
        "findings": [str],
        "repairs": [{"time": str, "remedy": str, "cards": [str]}],
        "burn_in?": {"seconds": int, "failure": str},
    },
}
_EMPTY: dict[str, Data] = {
    OUT: {key: kind() for key, kind in _SHAPES[OUT].items()},
    MANAGED: {"labels": [], "taints": []},
    EXTENDERS: {"entries": {}},
    CARDS: {"counts": {}},
    FEATURES: {"labels": []},
    HEALTH: {"findings": [], "repairs": []},
}
# kubelet and kubeadm set these, and Kubernetes' own controllers go by them.
_KUBERNETES_LABELS = re.compile(
    r"(beta\.)?kubernetes\.io/(hostname|os|arch)|node-role\.kubernetes\.io/(control-plane|master)"
)

_NAME = r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?"
DNS_NAME = r"[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*"
_EFFECTS = {effect.lower(): effect for effect in ("NoSchedule", "PreferNoSchedule", "NoExecute")}


def check_pair(key: str, value: str) -> None:
    if len(key.rpartition("/")[0]) > 253 or not re.fullmatch(f"({DNS_NAME}/)?{_NAME}", key, re.ASCII):
        raise FleetError(
            f"has the key {key!r}, which Kubernetes does not accept.", "Use a key such as example.com/team."
        )
    if key.startswith("gpufleet/"):
        raise FleetError(f"has the key {key}, but keys under gpufleet/ belong to this collection.", "Use another key.")
    if not is_label_value(value):
        raise FleetError(
            f"gives {key} the value {value!r}, which Kubernetes does not accept.",
            "Use at most 63 letters, digits, dots, dashes and underscores.",
        )


def is_label_value(text: str) -> bool:
    return not text or bool(re.fullmatch(_NAME, text, re.ASCII))


def check_label(key: str, value: str) -> None:
    check_pair(key, value)
    if _KUBERNETES_LABELS.fullmatch(key):
        raise FleetError(f"has the key {key}, which Kubernetes sets itself and places pods by.", "Use another key.")


def parse_taint(text: str) -> Data:
    pair, __, effect = text.strip().rpartition(":")
    if effect.lower() not in _EFFECTS:
        raise FleetError(
            f"has {text!r}, which is no taint.", "Write key=value:NoSchedule, :PreferNoSchedule or :NoExecute."
        )
    key, __, value = pair.partition("=")
    check_pair(key, value)
    if key.startswith("node.kubernetes.io/"):
        raise FleetError(f"has the key {key}, which Kubernetes sets and lifts itself.", "Use another key.")
    return {"key": key, "effect": _EFFECTS[effect.lower()], **({"value": value} if value else {})}


def taint_id(taint: Data) -> str:
    return f"{taint['key']}:{taint['effect']}"


def taints_of(node: Data) -> list[Data]:
    return list(dig(node, "spec", "taints", default=[]))


def is_unproven(node: Data) -> bool:
    return taint_id(UNPROVEN) in map(taint_id, taints_of(node))


def has_our_cordon(node: Data) -> bool:
    return dig(node, "metadata", "annotations", CORDON) is not None


def is_control_plane(node: Data | None) -> bool:
    return any(label in dig(node, "metadata", "labels", default={}) for label in CONTROL_PLANE_LABELS)


def record(node: Data | None, annotation: str) -> Data:
    """Read it for a change to the node, which must not write over what it can't read."""
    text, empty = dig(node, "metadata", "annotations", annotation), _EMPTY[annotation]
    if text is None:
        return {"format": FORMAT, **empty}
    name = dig(node, "metadata", "name")
    return read_record(
        text,
        _SHAPES[annotation],
        f"The annotation {annotation} of the node {name}",
        f"Correct it, or remove it: kubectl annotate node {name} {annotation}-",
    )


def readable(node: Data | None, annotation: str) -> Data | None:
    """Read it for a look at the whole fleet, which one node's damage must not stop. That node's plan is refused."""
    try:
        return record(node, annotation)
    except FleetError:
        return None


def damage(node: Data | None) -> list[str]:
    found = []
    for annotation in _SHAPES:
        try:
            record(node, annotation)
        except FleetError as error:
            found.append(str(error))
    return found


def out_of_service(node: Data | None) -> Data | None:
    if node is None or dig(node, "metadata", "annotations", OUT) is None:
        return None
    closed = is_unproven(node) or dig(node, "spec", "unschedulable")
    unknown = {**_EMPTY[OUT], "reason": f"its annotation {OUT} can't be read"}
    return readable(node, OUT) or (unknown if closed else None)


def in_maintenance(node: Data | None) -> bool:
    return bool(dig(out_of_service(node), "maintenance"))


def class_of(node: Data | None) -> str:
    """A node that is parked has no class label."""
    return str(dig(node, "metadata", "labels", CLASS_LABEL) or dig(out_of_service(node), "class", default=""))


def out_patch(node: Data, details: OutageRecord) -> Data:
    wanted = {**record(node, OUT), "class": class_of(node), **details}
    return {} if wanted == out_of_service(node) else {"metadata": {"annotations": {OUT: json.dumps(wanted)}}}


def in_patch(node: Data) -> Data:
    return {"metadata": {"annotations": {OUT: None}}} if out_of_service(node) else {}


def label_patch(node: Data, key: str, value: str | None) -> Data:
    return {} if dig(node, "metadata", "labels", key) == value else {"metadata": {"labels": {key: value}}}


def told_extenders(node: Data | None) -> dict[str, str]:
    """Return the digest of each extender's entry, by the resource that it manages."""
    return dict(dig(readable(node, EXTENDERS), "entries", default={}))


def extenders_patch(node: Data, entries: dict[str, str]) -> Data:
    text = json.dumps({"format": FORMAT, "entries": entries}, sort_keys=True) if entries else None
    return {} if told_extenders(node) == entries else {"metadata": {"annotations": {EXTENDERS: text}}}


def proven_cards(node: Data | None) -> dict[str, int]:
    return dict(dig(readable(node, CARDS), "counts", default={}))


def cards_patch(node: Data, counts: dict[str, int]) -> Data:
    known = proven_cards(node)
    text = json.dumps({"format": FORMAT, "counts": {**known, **counts}}, sort_keys=True)
    return {} if counts.items() <= known.items() else {"metadata": {"annotations": {CARDS: text}}}


def is_isolated(node: Data | None) -> bool:
    return dig(node, "metadata", "annotations", ISOLATED) is not None


def isolated_patch(node: Data, isolated: bool) -> Data:
    text = json.dumps({"format": FORMAT}) if isolated else None
    return {} if is_isolated(node) == isolated else {"metadata": {"annotations": {ISOLATED: text}}}


def _is_marked(node: Data) -> bool:
    return dig(node, "metadata", "annotations", MANAGED) is not None


def _found(node: Data, labels: dict[str, str], taints: list[Data]) -> Data:
    """Return what a node that we adopt already has of the labels and taints that we are about to manage."""
    current = dig(node, "metadata", "labels", default={})
    found = {
        "labels": {key: current[key] for key in labels if key in current and not key.startswith("gpufleet/")},
        "taints": [taint for taint in taints_of(node) if taint_id(taint) in map(taint_id, taints)],
    }
    return found if any(found.values()) else {}


def class_patch(node: Data, labels: dict[str, str], taints: list[Data]) -> Data:
    """Return the merge patch that gives the node these labels and taints, and drops those that we no longer want."""
    before = record(node, MANAGED)
    after: Data = {"format": FORMAT, "labels": sorted(labels), "taints": sorted(map(taint_id, taints))}
    current = dig(node, "metadata", "labels", default={})
    found = before.get("found") if _is_marked(node) else _found(node, labels, taints)
    after |= {"found": found} if found else {}
    dropped = [key for key in before["labels"] if key not in labels and not _KUBERNETES_LABELS.fullmatch(key)]
    label_changes: Data = {key: None for key in dropped if key in current}
    label_changes.update({key: value for key, value in labels.items() if current.get(key) != value})

    ours = set(before["taints"]) | set(map(taint_id, taints))
    live = taints_of(node)
    new_taints = [taint for taint in live if taint_id(taint) not in ours] + taints

    patch: Data = {}
    if label_changes or after != before:
        patch["metadata"] = {"labels": label_changes, "annotations": {MANAGED: json.dumps(after, sort_keys=True)}}
    if _comparable(new_taints) != _comparable(live):
        patch["spec"] = {"taints": new_taints}
    return patch


def managed(node: Data) -> tuple[dict[str, str], list[Data]]:
    """Return those of the node's labels and taints that we gave it."""
    ours, labels = record(node, MANAGED), dig(node, "metadata", "labels", default={})
    taints = [taint for taint in taints_of(node) if taint_id(taint) in ours["taints"]]
    return {key: labels[key] for key in ours["labels"] if key in labels}, taints


def _comparable(taints: list[Data]) -> set[tuple[str, str]]:
    return {(taint_id(taint), taint.get("value", "")) for taint in taints}


def taint_patch(node: Data) -> Data:
    return {} if is_unproven(node) else {"spec": {"taints": [*taints_of(node), UNPROVEN]}}


def untaint_patch(node: Data) -> Data:
    kept = [taint for taint in taints_of(node) if taint_id(taint) != taint_id(UNPROVEN)]
    return {"spec": {"taints": kept}} if is_unproven(node) else {}


def control_plane_untaint_patch(node: Data) -> Data:
    kubeadms = [{"key": key, "effect": "NoSchedule"} for key in CONTROL_PLANE_LABELS]
    # One that gpu_node_taints asked for stays.
    kept = [taint for taint in taints_of(node) if taint not in kubeadms or taint in managed(node)[1]]
    return {"spec": {"taints": kept}} if kept != taints_of(node) else {}


def cordon_patch(node: Data) -> Data:
    if dig(node, "spec", "unschedulable"):
        return {}  # by someone else, whose cordon must outlast ours, or by an earlier run
    return {"metadata": {"annotations": {CORDON: json.dumps({"format": FORMAT})}}, "spec": {"unschedulable": True}}


def uncordon_patch(node: Data) -> Data:
    if not has_our_cordon(node):
        return {}
    return {"metadata": {"annotations": {CORDON: None}}, "spec": {"unschedulable": None}}


def hand_over_cordon_patch(node: Data) -> Data:
    """Leave the node cordoned, for its owner to open."""
    return {"metadata": {"annotations": {CORDON: None}}, "spec": {"unschedulable": True}}


def touch_patch() -> Data:
    return {"metadata": {"annotations": {"gpufleet/touched": str(time.time())}}}


def park_patch(node: Data) -> Data:
    """Take the class label off, which stops the plugin and so frees the cards."""
    return label_patch(node, CLASS_LABEL, None)


def kept_by_discovery(node: Data) -> list[str]:
    """Name the labels that Node Feature Discovery looks after, among which are those of NVIDIA's own discovery."""
    return str(dig(node, "metadata", "annotations", "nfd.node.kubernetes.io/feature-labels", default="")).split(",")


def unmark_patch(node: Data) -> Data:
    """Give the node the labels and taints that it had before us."""
    if not _is_marked(node):
        return {}
    found = record(node, MANAGED).get("found", {"labels": {}, "taints": []})
    patch = class_patch(node, found["labels"], found["taints"])
    features = [key for key in record(node, FEATURES)["labels"] if key not in kept_by_discovery(node)]
    labels = {**dict.fromkeys(features), **dig(patch, "metadata", "labels", default={})}
    return {**patch, "metadata": {"labels": labels, "annotations": dict.fromkeys([MANAGED, CARDS, ISOLATED, FEATURES])}}


def fingerprint(node: Data | None) -> str:
    """It changes with whatever a run does to a Node."""
    marks = {**dig(node, "metadata", "labels", default={}), **dig(node, "metadata", "annotations", default={})}
    return digest({key: value for key, value in marks.items() if key.startswith("gpufleet/")})


def is_our_plugin(pod: Data) -> bool:
    return dig(pod, "metadata", "labels", PLUGIN_LABEL) is not None


def runs_our_plugin(daemon_set: Data) -> bool:
    """One chart gives the label only to its pods, and another only to its DaemonSet."""
    pod = daemon_set["spec"]["template"]
    return is_our_plugin(daemon_set) or (is_our_plugin(pod) and CLASS_LABEL in pod["spec"].get("nodeSelector", {}))


def obeys_operators_switch(daemon_set: Data) -> bool:
    return bool(dig(daemon_set, "spec", "template", "spec", "nodeSelector", OPERATORS_SWITCH) == "true")


def operators_plugin_patch(node: Data, runs: bool) -> Data:
    """The Operator leaves a value that is there as it is."""
    if not runs:
        return {"metadata": {"labels": {OPERATORS_SWITCH: "false", TAKEN_LABEL: FROM_OPERATOR}}}
    was_us = dig(node, "metadata", "labels", TAKEN_LABEL) == FROM_OPERATOR
    return label_patch(node, OPERATORS_SWITCH, "true") if was_us else {}


def restart_is_due(config_map: Data | None) -> bool:
    return dig(config_map, "metadata", "annotations", RESTART_DUE) is not None
