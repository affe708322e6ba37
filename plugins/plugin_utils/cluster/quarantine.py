"""Closes a sick node to new pods, and says why where Kubernetes' users look: in a condition and an Event."""

from ..kube import marks, nodes, quarantine
from ..model.plan import OutageRecord
from ..model.roles import Quarantine
from ..model.values import dig
from .api import Api
from .patching import patch_node

_MOST_CHARACTERS = 1000  # of an Event's message


def _announce(api: Api, name: str, sick: bool, reason: str, message: str) -> None:
    node, now = api.call("GET", f"/api/v1/nodes/{name}"), quarantine.now()
    said = {"reason": reason, "message": message[:_MOST_CHARACTERS]}
    old = nodes.condition(node, quarantine.CONDITION)
    since = old.get("lastTransitionTime") if old.get("status") == str(sick) else now
    condition = {
        "type": quarantine.CONDITION,
        "status": str(sick),
        "lastTransitionTime": since,
        "lastHeartbeatTime": now,
    }
    # This kind of patch merges conditions by their type, so kubelet's own are left alone.
    patch = {"status": {"conditions": [{**condition, **said}]}}
    api.call("PATCH", f"/api/v1/nodes/{name}/status", patch, "application/strategic-merge-patch+json")
    event = {
        "metadata": {"generateName": f"{name[:200]}."},
        "involvedObject": {"apiVersion": "v1", "kind": "Node", "name": name, "uid": node["metadata"]["uid"]},
        "type": "Warning" if sick else "Normal",
        "source": {"component": "gpufleet"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    api.call("POST", "/api/v1/namespaces/default/events", {**event, **said})


def begin(api: Api, name: str, wanted: Quarantine) -> None:
    """No pod is evicted. The record is first, so that the next run knows why a node is closed."""
    details: OutageRecord = {"reason": f"in quarantine: {wanted['message']}"[:_MOST_CHARACTERS]}
    patch_node(api, name, lambda node: quarantine.begin_patch(node, wanted))
    patch_node(api, name, marks.taint_patch)
    patch_node(api, name, marks.cordon_patch)
    patch_node(api, name, lambda node: {} if marks.in_maintenance(node) else marks.out_patch(node, details))
    _announce(api, name, True, wanted["reason"], wanted["message"])


def end(api: Api, name: str) -> bool:
    if not quarantine.findings(api.get(f"/api/v1/nodes/{name}")):
        return False
    _announce(api, name, False, "GPUsProven", "The cards have no fatal finding, and the node has passed its proof.")
    return patch_node(api, name, quarantine.end_patch)


def forget(api: Api, name: str) -> None:
    """For a node that is no longer ours, whose condition nothing would keep true."""
    if dig(api.get(f"/api/v1/nodes/{name}"), "metadata", "annotations", marks.HEALTH) is not None:
        patch = {"status": {"conditions": [{"type": quarantine.CONDITION, "$patch": "delete"}]}}
        api.call("PATCH", f"/api/v1/nodes/{name}/status", patch, "application/strategic-merge-patch+json")
        patch_node(api, name, lambda node: {"metadata": {"annotations": {marks.HEALTH: None}}})
