"""Keeps all runs together within the number of nodes that may be out of service."""

import time
from collections.abc import Collection
from functools import partial

from ..kube import leases, marks
from ..kube.unavailable import no_room, only_in_quarantine, out_of_service
from ..model.errors import FleetError
from ..model.plan import OutageRecord
from ..model.values import dig
from . import claims, objects, reading
from .api import Api
from .patching import patch_node


def take(
    api: Api, run: str, batch: dict[str, OutageRecord], allowed: int, timeout: int, draining: Collection[str] = ()
) -> None:
    """Mark a whole batch as out of service, each node with its details. Wait for room while other runs are at work.

    Were the nodes to ask one by one, two runs could each hold a part of the room and wait for the rest.
    """
    deadline = time.monotonic() + timeout
    while True:
        with objects.lease(api):
            if api.get(leases.of_run(run)) is None:
                raise FleetError("This run was silent for too long, and another has taken its nodes.", "Run again.")
            nodes = reading.list_nodes(api)
            out = out_of_service(nodes)
            serving = [name for name in batch if name not in out and not dig(nodes.get(name), "spec", "unschedulable")]
            resting = only_in_quarantine(nodes, api.get)
            awake = {name: record for name, record in out.items() if name not in resting}
            fits = not serving or len(out) + len(serving) <= allowed
            woken = resting.intersection(draining)
            if fits and (not woken or len(awake) + len(woken) + len(serving) <= allowed):
                for name, details in batch.items():
                    patch_node(api, name, partial(marks.out_patch, details={**details, "run": run}))
                return
        others = {record["run"] for record in out.values()} - {run}
        waited = any(claims.is_alive(api, other) for other in others)
        moved = out_of_service(reading.list_nodes(api)).keys() != out.keys()
        if not moved and (not waited or time.monotonic() > deadline):
            raise no_room(awake if fits else out, allowed)
