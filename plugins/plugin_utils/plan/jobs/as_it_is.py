"""For the jobs that give a node back with the class and the plugin that it had, whatever the inventory says."""

from ... import classes, marks
from ...errors import FleetError
from ...values import dig
from .. import isolation, layout, mending, sites
from .. import node as node_planner
from ..draft import Draft
from ..model import Disturbs, Host
from ..target import Target


def adapt(host: Host, target: Target) -> Host:
    """Running such a playbook is the consent to a drain."""
    node = target.snapshot.nodes.get(host.node_name) if target.snapshot else None
    return host.taking({"class": marks.class_of(node) or None, "allow_drain": True})


def require_node(draft: Draft) -> None:
    if draft.node is None or not draft.host.joined:
        raise FleetError(f"The cluster has no node that is this host, {draft.host.node_name}.", "Run site.yml first.")
    if draft.host.settings["class"] not in (None, *classes.ALL):
        raise FleetError(f"This release does not know the node's class, {marks.class_of(draft.node)}.", "Upgrade it.")


def _splits_again(draft: Draft) -> bool:
    """A node that serves is not drained just for that."""
    if not layout.changes(draft.host) or draft.reloads:
        return draft.reloads
    if not marks.out_of_service(draft.node):
        raise FleetError("The cards are not split as they last were by us.", "Run site.yml first.")
    layout.refuse_holders(draft.host, draft.job)
    return True


def prove(draft: Draft, disturbed: bool) -> None:
    node_class, plugin = draft.host.node_class, None
    if node_class and draft.target:
        draft.host, site, plugin = sites.as_deployed(draft.host, node_class, draft.target)
        if not draft.reloads:
            sites.require_cards(draft.host)
        if node_class.layout and _splits_again(draft):
            draft.layers["node_class"].add("layout", "split the cards as they were", Disturbs.PODS)
            draft.parks = disturbed = True
        if draft.unloads or draft.parks or dig(draft.node, "metadata", "labels", marks.CLASS_LABEL) is None:
            if not marks.out_of_service(draft.node):
                isolation.require_agreement(site, plugin)
            draft.layers["node_class"].add("unpark", f"start the plugin of the {node_class.name} class again")
    draft.run("verify", node_planner.proof, plugin, draft.snapshot, bool(draft.steps), disturbed)
    if node_class:
        mending.require(draft)
