"""For the jobs that give a node back with the class and the plugin that it had, whatever the inventory says."""

from ... import classes
from ...kube import marks
from ...layers.common.draft import Draft
from ...layers.common.host import Host
from ...layers.common.target import Target
from ...layers.device_plugin import isolation, node_context
from ...layers.node_class import layout
from ...layers.verify import faults
from ...layers.verify import planner as verify
from ...model.errors import FleetError
from ...model.layer import Disturbs
from ...model.values import dig


def adapt(host: Host, target: Target) -> Host:
    """Running such a playbook is the consent to a drain."""
    node = target.cluster.nodes.get(host.node_name)
    return host.taking({"gpu_class": marks.class_of(node) or None, "gpu_allow_drain": True})


def require_node(draft: Draft) -> None:
    if draft.node is None or not draft.host.joined:
        raise FleetError(f"The cluster has no node that is this host, {draft.host.node_name}.", "Run site.yml first.")
    if draft.host.settings["gpu_class"] not in (None, *classes.ALL):
        raise FleetError(f"This release does not know the node's class, {marks.class_of(draft.node)}.", "Upgrade it.")


def _splits_again(draft: Draft) -> bool:
    """A node that serves is not drained just for that."""
    if draft.reloads or not layout.changes(draft.host):
        return draft.reloads
    if not marks.out_of_service(draft.node):
        raise FleetError("The cards are not split as they last were by us.", "Run site.yml first.")
    layout.refuse_holders(draft.host, draft.job)
    return True


def prove(draft: Draft, disturbed: bool) -> None:
    node_class, plugin = draft.host.node_class, None
    if node_class and draft.reloads and node_class.maker.needs("nvidia_driver") and not draft.host.cards:
        raise FleetError(
            "The host shows no card, so its proof can't be planned.",
            "Reboot it with maintenance.yml and gpu_maintenance=out, and bring it back once a card is there.",
        )
    if node_class and draft.target:
        draft.host, context, plugin = node_context.as_deployed(draft.host, node_class, draft.target)
        if not draft.reloads:
            node_context.require_cards(draft.host)
        if node_class.layout and _splits_again(draft):
            draft.node_class.add("layout", "split the cards as they were", Disturbs.PODS)
            draft.parks = disturbed = True
        if draft.unloads or draft.parks or dig(draft.node, "metadata", "labels", marks.CLASS_LABEL) is None:
            if not marks.out_of_service(draft.node):
                isolation.require_same_as_plugin(context, plugin)
            draft.node_class.add("unpark", f"start the plugin of the {node_class.name} class again")
    draft.run(draft.verify, verify.plan, plugin, draft.snapshot, bool(draft.steps), disturbed)
    if node_class:
        faults.refuse_unmended(draft)
