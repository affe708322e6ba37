"""Holds a finished plan to the definition of working: a fault that none of its steps may mend is refused."""

from ...model.health import Remedy
from ..common.draft import Draft
from ..nvidia_driver import state
from . import adapters, health, sickness

# After an inspection, a reboot may be just what the operator has chosen to try.
_MENDING: dict[Remedy, tuple[health.Mending, ...]] = {
    "reset": ("install", "reboot", "reset_cards"),
    "reboot": ("reboot",),
    "inspect": ("reboot",),
}


def _said(draft: Draft, sick: sickness.Sickness) -> str:
    """Where the card has also broken the host, begin with what status says of that."""
    host = draft.host
    fault = next(health.of_cards(host, host.maker, host.node_class, draft.node), None)
    return "\n".join(map(str, [*([fault.error()] if fault else []), sick.error()]))


def leaves_alone(draft: Draft) -> bool:
    """Plan nothing for a GPU node with a sick card, so that the rest of the fleet converges. It fails at the end."""
    host = draft.host
    if not host.node_class or (host.control_plane and not host.joined):  # which the others may be waiting for
        return False
    if sick := sickness.of_cards(host, draft.node):
        draft.job.data["sick"] = _said(draft, sick)
    elif (unknown := sickness.still_unknown(host, draft.node)) and not state.fault(host):
        draft.job.data["sick"] = str(unknown)
    return "sick" in draft.job.data


def refuse_unmended(draft: Draft) -> None:
    host = draft.host
    if draft.drains and (cards := health.unshareable(host, host.node_class)):
        text = f"put {', '.join(cards)} in the default compute mode, so that pods can share"
        draft.job.add("compute_mode", text, data={"compute_mode": {"commands": [health.default_mode(cards)]}})
    adapters.refuse_futile_proof(draft)
    if any(layer.refusals for layer in (draft.job, draft.nvidia_driver)):
        return
    steps = {*draft.nvidia_driver.names, *draft.verify.names, *draft.job.names}
    # The host is judged again once it is mended.
    if (sick := sickness.of_cards(host, draft.node)) and steps.isdisjoint(_MENDING.get(sick.remedy, ())):
        draft.job.refusals.append(_said(draft, sick))
        return
    fault = next(health.of_cards(host, host.maker, host.node_class, draft.node), None)
    if fault and steps.isdisjoint(fault.mended_by):
        draft.job.refusals.append(str(fault.error()))
