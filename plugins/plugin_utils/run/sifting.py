"""Leaves the hosts that need nothing out of the rest of a run. Even a task that is skipped costs Ansible a process."""

from collections.abc import Mapping

from ..layers.common.draft import idle
from ..model.plan import FleetPlan, HostPlan, Observation


def sift(fleet: FleetPlan, observed: Mapping[str, Observation], check_mode: bool) -> FleetPlan:
    """Name the hosts that go on to the checks, and shorten the plans of the others."""
    plans = fleet["hosts"]
    # In check mode, a host's own checks are what reports it as changed.
    from_controller = set() if check_mode else set(fleet.get("relabelled", ()))
    concerned = {
        *fleet["agents"].values(),
        *fleet["serving"],
        *fleet.get("sick", ()),
        *fleet.get("control_planes", ()),
        *(name for name, plan in plans.items() if plan["steps"] and name not in from_controller),
        *(name for name, plan in plans.items() if _needs_checks(plan)),
        *(name for name, seen in observed.items() if fleet["refusals"] or _is_troubled(seen)),
    }
    spared = [name for name in observed if name not in concerned]
    # One more, to show the plan. Ansible would end the run after a play in which every host was lost.
    concerned.update(spared[:1])
    return {
        **fleet,
        "checked": [name for name in observed if name in concerned],
        "hosts": {name: plan if plan["steps"] or name in concerned else _summary(plan) for name, plan in plans.items()},
    }


def _needs_checks(plan: HostPlan) -> bool:
    return bool(plan["refusals"] or plan["needs_packages"] or plan["needs_files"] or plan["needs_programs"])


def _is_troubled(seen: Observation) -> bool:
    return bool(seen["problems"]) or "lost" in seen or "error" in seen


def _summary(plan: HostPlan) -> HostPlan:
    """Keep what the plan and the result show of a host that has no work."""
    return {
        **idle(plan["host"]),
        "node": plan["node"],
        "cards": plan["cards"],
        "notes": plan["notes"],
        "job": plan["job"],
        "nvidia_driver": {"steps": [], "version": plan["nvidia_driver"].get("version", "")},
        "verify": {"steps": [], "resources": plan["verify"].get("resources", {})},
    }
