"""The plan as later jobs are handed it, and whether a later plan keeps within it."""

from typing import TypedDict

from ..model.errors import FleetError
from ..model.layer import Disturbs
from ..model.plan import FleetPlan, ShownStep
from ..model.values import Data, dig

FORMAT = 1
_LEVELS = [level.name.lower() for level in Disturbs]


class Published(TypedDict):
    format: int
    refusals: list[str]
    steps: dict[str, list[ShownStep]]
    removed_classes: list[str]


def plan(fleet: FleetPlan, refusals: list[str]) -> Published:
    return {
        "format": FORMAT,
        "refusals": refusals,
        "steps": {name: each["steps"] for name, each in fleet["hosts"].items() if each["steps"]},
        "removed_classes": fleet["removed_classes"],
    }


def departures(fleet: FleetPlan, approved: Data | None) -> list[str]:
    """Refuse whatever is new, or disturbs more. Less work is fine, so that a run that was cut off may be repeated."""
    steps, removed = dig(approved, "steps"), dig(approved, "removed_classes")
    if dig(approved, "format") != FORMAT or not isinstance(steps, dict) or not isinstance(removed, list):
        error = FleetError(
            "gpu_only_as_planned is set, but gpufleet_plan is not the plan that an earlier job published.",
            "Run this after a job in check mode, as the workflow does, or unset gpu_only_as_planned.",
        )
        return [str(error)]
    found = [
        f"{name}: {step['text']}"
        for name, each in fleet["hosts"].items()
        for step in each["steps"]
        if not any(
            {**step, "disturbs": level} in (steps.get(name) or [])
            for level in _LEVELS[_LEVELS.index(step["disturbs"]) :]
        )
    ]
    found += [f"remove what the {name} class runs" for name in fleet["removed_classes"] if name not in removed]
    listed = "".join(f"\n  - {line}" for line in found)
    error = FleetError(
        f"These steps are new since the approved plan, or disturb more:{listed}", "Plan and approve again."
    )
    return [str(error)] if found else []
