"""Plans stopping one plugin before another starts, since two would fight over the cards and the socket."""

from ... import classes
from ...classes.base import NodeClass, Plugin
from ...kube import marks
from ...model.errors import FleetError
from ...model.layer import Disturbs
from ...model.values import dig
from ..common.draft import Draft
from ..nvidia_driver import state
from . import layout


def plan(draft: Draft, node_class: NodeClass, wanted: Plugin) -> None:
    old, new = marks.class_of(draft.node), node_class.name
    variant = dig(draft.node, "metadata", "labels", marks.VARIANT_LABEL)
    if not draft.host.joined:
        # The Node, if there is one, is another machine's. It loses its class before the join.
        draft.parks = draft.node is not None
    elif old not in ("", new):
        stop_plugin(draft, old, f"switch the node's class from {old} to {new}")
        draft.record["reason"] = f"being switched from {old} to {new}; run that again to finish"
    elif variant not in (None, wanted.labels.get(marks.VARIANT_LABEL)):
        draft.parks = True
    if not node_class.layout:
        undo_layout(draft)


def undo_layout(draft: Draft) -> None:
    """Undo the layout that the host has from us, if it has one."""
    if not (name := layout.owner(draft.host, marks.class_of(draft.node) if draft.host.joined else "")):
        return
    if not draft.drains:
        raise FleetError(f"The host has the layout of the {name} class, which no role undoes.", "Run site.yml.")
    layout.plan_undo(draft.host, draft.job, name)


def stop_plugin(draft: Draft, old: str, text: str) -> None:
    if old not in classes.ALL:
        raise FleetError(f"The node's class is {old}, which this release does not know.", "Upgrade the collection.")
    leftovers, host = classes.ALL[old].leftovers, draft.host
    commands = [] if state.fault(host) else list(map(list, leftovers.card_commands))
    draft.job.add(
        "stop_plugin",
        text,
        Disturbs.PODS,
        data={"old_class": old, "leftovers": {"commands": commands, "paths": leftovers.on_host(host.kubelet_root)}},
    )
    draft.parks = True
