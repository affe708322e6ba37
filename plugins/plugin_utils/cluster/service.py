"""Takes a node out of service and puts it back, for every playbook."""

from .. import classes
from ..kube import marks, nodes
from ..model.errors import FleetError
from ..model.plan import Outage
from ..model.settings import Settings
from . import drain, exclusions, parking, plugins, quarantine
from .api import Api
from .patching import patch_node


def take_out(api: Api, name: str, plan: Outage, settings: Settings, for_good: bool = False) -> bool:
    """Do what `plan` says must come before a change. If the drain fails, the node is left as it was.

    `for_good` says that this run starts nothing on it, so that pods which a dead kubelet can't stop don't matter.
    """
    patient = not for_good or nodes.is_ready(api.get(f"/api/v1/nodes/{name}") or {})
    holders = parking.find(api, name, plan["holders"])
    tainted = plan["taint"] and patch_node(api, name, marks.taint_patch)
    cordoned = False
    try:
        if plan["drain"] or (plan["vacant"] and _was_taken(api, name, settings)):
            cordoned = patch_node(api, name, marks.cordon_patch)
            if settings["gpu_wait_for_jobs"]:
                drain.await_jobs(api, name, settings["gpu_jobs_timeout"])
            drain.evict(
                api, name, settings["gpu_drain_timeout"], settings["gpu_delete_emptydir_data"], until_gone=patient
            )
    except FleetError:
        if cordoned:
            patch_node(api, name, marks.uncordon_patch)
        if tainted:
            patch_node(api, name, marks.untaint_patch)
        raise
    parking.park(api, name, holders, patient)  # first, since a pod with a claim needs the plugin in order to stop
    if plan["park"] and patient:
        plugins.park(api, name)
    return bool(tainted or plan["drain"] or plan["park"])


def _was_taken(api: Api, name: str, settings: Settings) -> bool:
    """The plan counted on no pod holding a card. Say whether one has come since, and may be evicted."""
    found = classes.card_holders(drain.pods_on(api, name), api.get)
    if found and not settings["gpu_allow_drain"]:
        raise FleetError(
            f"Since the plan was made, {', '.join(map(nodes.title, found))} got a card, so {name} is left alone.",
            "Run again with gpu_allow_drain=true, or when no pod holds a card.",
        )
    return bool(found)


def put_back(api: Api, name: str, ends_maintenance: bool = False) -> bool:
    changed = exclusions.let_back(api, name, marks.PARKED_LABEL)
    if marks.in_maintenance(api.get(f"/api/v1/nodes/{name}")) and not ends_maintenance:
        return patch_node(api, name, lambda node: marks.out_patch(node, {"driver": "", "rescaled": False})) or changed
    plugins.await_forgotten(api, name)
    # In this order, whatever a run that dies in between leaves on the node says that work is pending.
    patches = (marks.uncordon_patch, marks.untaint_patch, marks.in_patch)
    sent = [patch_node(api, name, patch) for patch in patches]
    return quarantine.end(api, name) or any(sent) or changed


def note_failure(api: Api, name: str, failure: str) -> bool:
    """Leave a node that was taken out either serving, if nothing came of that, or cordoned with the reason."""
    node = api.get(f"/api/v1/nodes/{name}")
    if node is None or not marks.out_of_service(node):
        return False
    if not marks.is_unproven(node) and not marks.has_our_cordon(node):
        return patch_node(api, name, marks.in_patch)
    patch_node(api, name, marks.cordon_patch)
    return patch_node(api, name, lambda node: marks.out_patch(node, {"reason": f"failed: {failure[:1000]}"}))


def restore_labels(api: Api, name: str) -> bool:
    """Give the node back to whatever served it before us."""
    return exclusions.let_back(api, name, marks.TAKEN_LABEL) | patch_node(api, name, marks.unmark_patch)
