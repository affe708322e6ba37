"""Reads --tags and --skip-tags.

Our plays are tagged `always`, so that Ansible skips no step of a drain, a proof or a rollback. The tags choose which
roles are planned instead.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..layers.common.draft import LAYERS
from ..model.errors import FleetError
from ..model.roles import Role

_EVERYTHING = {"all", "tagged", "untagged"}
_ANSIBLES = {*_EVERYTHING, "always", "never"}
_IN_EVERY_RUN = {"preflight", "report"}


class Tags(NamedTuple):
    run: Collection[str]
    skip: Collection[str]
    inherited: Collection[str] = ()  # from the user's own import_playbook
    shared: bool = False  # the run has plays of the user's too, which may have any tag


def _refuse_unknown(tags: Tags, offered: Sequence[Role]) -> None:
    named = {*tags.run, *tags.skip} - _ANSIBLES - _IN_EVERY_RUN - set(offered)
    if not (unknown := sorted(set() if tags.shared else named)):
        return
    if not offered:
        raise FleetError(f"This playbook takes no tags, but was given {', '.join(unknown)}.", "Leave them out.")
    alike = [role for role in offered if any(tag.lower().replace("-", "_") in role for tag in unknown)]
    raise FleetError(
        f"This playbook has no tag {', '.join(unknown)}." + (f" Did you mean {' or '.join(alike)}?" if alike else ""),
        f"Its tags are the names of its roles: {', '.join(offered)}.",
    )


def choose(tags: Tags, offered: Sequence[Role]) -> list[Role] | None:
    """Return the chosen roles, which is no role if the tags are all for the user's own plays, or None for all.

    A playbook that has no `offered` roles runs whole or not at all.
    """
    _refuse_unknown(tags, offered)
    if fixed := sorted(_IN_EVERY_RUN & set(tags.skip)):
        raise FleetError(f"No run can go without {' and '.join(fixed)}.", "Take that out of --skip-tags.")
    everything = bool(set(tags.run) & {*_EVERYTHING, *tags.inherited} - {"always"}) and "all" not in tags.skip
    chosen = [role for role in offered if (everything or role in tags.run) and role not in tags.skip]
    if not offered and everything and (parts := sorted(set(tags.skip) & set(LAYERS))):
        raise FleetError(f"This playbook runs only as a whole, so it can't skip {', '.join(parts)}.", "Leave it out.")
    if chosen == list(offered) and (offered or everything):
        return None
    if not chosen and not tags.shared:
        raise FleetError(
            "The tags choose no role that has work to do.",
            "For the plan alone, use --check. For a report alone, run status.yml.",
        )
    return chosen
