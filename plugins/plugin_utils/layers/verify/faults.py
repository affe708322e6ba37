"""Holds a finished plan to the definition of working: a fault that none of its steps may mend is refused."""

from ..common.draft import Draft
from . import health


def refuse_unmended(draft: Draft) -> None:
    host = draft.host
    if draft.drains and (cards := health.unshareable(host, host.node_class)):
        text = f"put {', '.join(cards)} in the default compute mode, so that pods can share"
        draft.job.add("compute_mode", text, data={"compute_mode": {"commands": [health.default_mode(cards)]}})
    if any(layer.refusals for layer in (draft.job, draft.nvidia_driver)):
        return
    steps = {*draft.nvidia_driver.names, *draft.verify.names, *draft.job.names}
    # The host is judged again once it is mended.
    fault = next(health.of_cards(host, host.maker, host.node_class, draft.node), None)
    if fault and steps.isdisjoint(fault.mended_by):
        draft.job.refusals.append(str(fault.error()))
