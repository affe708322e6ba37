"""The plan and the refusals, as the operator reads them. What several hosts share is shown once."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..model.plan import HostPlan

_DISTURBS = {"service": "restarts a service", "pods": "DISTURBS PODS", "reboot": "REBOOTS"}
_WIDTH = 79
_DRAIN = "  - cordon and drain the node  [DISTURBS PODS]"
# A refusal that one of these would lift says so in its remedy.
_CONSENT = re.compile(r"\b[Ss]et (gpu_allow_\w+|gpu_(?:driver_)?takeover|gpu_delete_emptydir_data)=true")


def labelled(label: str, text: str) -> str:
    return f"{label}: " + text.replace("\n", "\n" + " " * (len(label) + 2))


def problems(general: list[str], plans: dict[str, HostPlan]) -> list[str]:
    return general + [labelled(name, text) for name, plan in plans.items() for text in dict.fromkeys(plan["refusals"])]


def _hosts_by_text(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name, text in dict.fromkeys(pairs):
        found[text].append(name)
    return found


def _heading(names: list[str]) -> str:
    return textwrap.fill(", ".join(names), _WIDTH, break_on_hyphens=False, break_long_words=False)


def missing_consent(general: list[str], plans: dict[str, HostPlan]) -> str:
    """Return the line that ends a run which lacks consent, or else no text."""
    names = sorted({name for text in problems(general, plans) for name in _CONSENT.findall(text)})
    flags = " ".join(f"-e {name}=true" for name in names)
    return f"This run needs your consent. To give it, add: {flags}" if names else ""


def lacks_only_consent(general: list[str], plans: dict[str, HostPlan]) -> bool:
    """Then the plan is complete, and is what the operator is asked to agree to."""
    return all(re.search(r"\bSet gpu_allow_\w+=true", text) for text in problems(general, plans))


def refusals(general: list[str], plans: dict[str, HostPlan]) -> str:
    shared = _hosts_by_text((name, text) for name, plan in plans.items() for text in plan["refusals"])
    lines = general + [
        f"{_heading(names)}:\n{textwrap.indent(text, '  ')}" if names[1:] else labelled(names[0], text)
        for text, names in shared.items()
    ]
    if not lines:
        return ""
    lines.sort(key=lambda text: bool(_CONSENT.search(text)))
    count = f"{len(lines)} problem{'s' if len(lines) > 1 else ''}"
    parts = [f"Nothing was changed. {count} to mend first:", "\n".join(lines), missing_consent(general, plans)]
    return "\n\n".join(filter(None, parts))


def _steps(plan: HostPlan, diff: bool) -> list[str]:
    lines = [_DRAIN] if plan["service"]["drain"] else []
    for step in plan["steps"]:
        effect, duration = _DISTURBS.get(step["disturbs"]), plan["durations"].get(step["text"])
        lines.append(
            f"  - {step['text']}"
            + (f"  (usually {duration})" if duration else "")
            + (f"  [{effect}]" if effect else "")
        )
    return lines + [f"  + {line}" for line in plan["diff"] if diff]


def _shared_text(plan: HostPlan, diff: bool) -> str:
    """A node's own name makes its plan no different from another's."""
    own_name = rf"(the cluster as|\b[Nn]ode) {re.escape(plan['node'])}(?=,|  |$)"
    return re.sub(own_name, r"\1 <its name>", "\n".join([plan["cards"], *_steps(plan, diff)]), flags=re.M)


def render(
    plans: dict[str, HostPlan], diff: bool, removed_classes: Sequence[str] = (), unused: Sequence[str] = ()
) -> str:
    lines = []
    for text, names in _hosts_by_text((n, _shared_text(p, diff)) for n, p in plans.items() if p["steps"]).items():
        cards, *steps = text.split("\n")
        lines.append(f"{_heading(names)}: {cards}".rstrip())
        for line in steps if names[1:] else _steps(plans[names[0]], diff):
            lines.append(line)
            lines += [
                f"      {f'{name}: ' if names[1:] else ''}{verb} {', '.join(pods)}"
                for name in (names if line == _DRAIN else ())
                for verb, pods in plans[name]["drained_pods"].items()
                if pods
            ]
    if removed_classes or unused:
        lines += ["The cluster:", *(f"  - remove what the {name} class runs" for name in removed_classes)]
        lines += [f"  - remove {name}, which no node uses" for name in unused]
    sick = [name for name, plan in plans.items() if "sick" in plan["job"] and not plan["steps"]]
    lines += [f"{_heading(sick)}: left alone for a sick card, which fails the run at its end."] if sick else []
    idle = sum(not plan["steps"] for plan in plans.values()) - len(sick)
    if idle:
        lines.append(f"Nothing to do on {idle} host{'s' if idle > 1 else ''}.")
    return "\n".join(lines)


def notes(plans: dict[str, HostPlan]) -> list[str]:
    shared = _hosts_by_text((name, text) for name, plan in plans.items() for text in plan["notes"])
    return [f"{', '.join(names)}: {text}" for text, names in shared.items()]


def printable(text: str) -> str:
    """Hosts and pods supply some of what is shown, and must not be able to steer the terminal."""
    return "\n".join(
        line if line.isprintable() else "".join(each if each.isprintable() else "?" for each in line)
        for line in text.split("\n")
    )


def framed(title: str, text: str) -> str:
    """Set a text off from Ansible's own lines, which are ruled with stars."""
    return "\n".join(["", f"{f' {title} ':=^{_WIDTH}}", printable(text), "=" * _WIDTH])
