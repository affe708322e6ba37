"""Holds a finished plan to the definition of working: a fault that none of its steps may mend is refused."""

from . import health
from .draft import Draft


def require(draft: Draft) -> None:
    host = draft.host
    if draft.drains and (cards := health.unshareable(host, host.node_class)):
        text = f"put {', '.join(cards)} in the default compute mode, so that pods can share"
        draft.job.add("compute_mode", text, compute_mode={"commands": [health.default_mode(cards)]})
    if any(layer.refusals for layer in (draft.job, draft.layers["nvidia_driver"])):
        return
    steps = {step.action for layer in ("nvidia_driver", "verify") for step in draft.layers[layer].steps}
    steps |= {step.action for step in draft.job.steps}
    # The host is judged again once it is mended.
    fault = next(health.of_cards(host, host.vendor, host.node_class, draft.node), None)
    if fault and steps.isdisjoint(fault.mended_by):
        draft.job.refusals.append(str(fault.error()))
