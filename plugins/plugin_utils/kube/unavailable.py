"""Which nodes are out of service, and so count against gpu_max_unavailable."""

from collections.abc import Mapping

from ..model.errors import FleetError
from ..model.values import Data
from . import leases, marks, quarantine
from .manifests import Fetch


def out_of_service(nodes: Mapping[str, Data]) -> dict[str, Data]:
    return {name: record for name, node in nodes.items() if (record := marks.out_of_service(node))}


def has_run(record: Data, fetch: Fetch) -> bool:
    """Say whether a run may be about to bring the node back."""
    return not record["maintenance"] and fetch(leases.of_run(record["run"])) is not None


def only_in_quarantine(nodes: Mapping[str, Data], fetch: Fetch) -> set[str]:
    """Name those that no run works on. Their pods may still run, so a drain of one still needs room."""
    return {
        name
        for name, record in out_of_service(nodes).items()
        if quarantine.findings(nodes[name]) and not record["maintenance"] and not has_run(record, fetch)
    }


def no_room(out: dict[str, Data], allowed: int) -> FleetError:
    reasons = {name: record["reason"].partition("\n")[0] for name, record in out.items()}
    listed = ", ".join(f"{name} ({reason})" for name, reason in reasons.items())
    return FleetError(
        f"gpu_max_unavailable is {allowed}, which leaves no room beside {listed}.",
        f"Bring {'them' if len(out) > 1 else 'it'} back first, or raise gpu_max_unavailable.",
    )
