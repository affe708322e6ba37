"""The plan and the refusals, as the operator reads them."""

from collections.abc import Sequence

from ..model.plan import HostPlan

_DISTURBS = {"service": "restarts a service", "pods": "DISTURBS PODS", "reboot": "REBOOTS"}
_WIDTH = 79


def labelled(label: str, text: str) -> str:
    return f"{label}: " + text.replace("\n", "\n" + " " * (len(label) + 2))


def problems(general: list[str], plans: dict[str, HostPlan]) -> list[str]:
    return general + [labelled(name, text) for name, plan in plans.items() for text in dict.fromkeys(plan["refusals"])]


def refusals(general: list[str], plans: dict[str, HostPlan]) -> str:
    lines = problems(general, plans)
    if not lines:
        return ""
    return f"Nothing was changed. {len(lines)} problem{'s' if len(lines) > 1 else ''} to mend first:\n\n" + "\n".join(
        lines
    )


def render(plans: dict[str, HostPlan], diff: bool, removed_classes: Sequence[str] = ()) -> str:
    lines = []
    for name, plan in plans.items():
        if not plan["steps"]:
            continue
        lines.append(f"{name}:" if not plan.get("cards") else f"{name}: {plan['cards']}")
        if plan["service"]["drain"]:
            lines.append("  - cordon and drain the node  [DISTURBS PODS]")
            lines += [f"      {verb} {', '.join(pods)}" for verb, pods in plan["drained_pods"].items() if pods]
        for step in plan["steps"]:
            effect = _DISTURBS.get(step["disturbs"])
            lines.append(f"  - {step['text']}" + (f"  [{effect}]" if effect else ""))
        lines += [f"  + {line}" for line in plan["diff"] if diff]
    if removed_classes:
        lines += ["The cluster:", *(f"  - remove what the {name} class runs" for name in removed_classes)]
    idle = sum(not plan["steps"] for plan in plans.values())
    if idle:
        lines.append(f"Nothing to do on {idle} host{'s' if idle > 1 else ''}.")
    return "\n".join(lines)


def framed(title: str, text: str) -> str:
    """Set a text off from Ansible's own lines, which are ruled with stars."""
    return "\n".join(["", f"{f' {title} ':=^{_WIDTH}}", text, "=" * _WIDTH])
