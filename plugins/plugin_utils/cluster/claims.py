"""Keeps two runs off one node. A run lists its nodes in a Lease of its own, which it renews for as long as it lives."""

import json
import time
from datetime import datetime, timedelta, timezone

from ...module_utils import records
from ..kube import leases, marks
from ..model.errors import FleetError
from ..model.values import Data, dig
from . import objects, reading
from .api import Api, wait

SECONDS = 30
_LABEL = "gpufleet/run"
_NODES = "gpufleet/nodes"


def _shared(lease: Data, names: list[str]) -> list[str]:
    """Name those that the Lease's run has too. One that can't be read may have any, until it expires."""
    try:
        record = records.read(dig(lease, "metadata", "annotations", _NODES, default=""), {"nodes": [str]})
    except records.RecordError:
        return names
    return sorted(set(names) & set(record["nodes"]))


def is_alive(api: Api, run: str) -> bool:
    """Watch its Lease, by our own clock, until it is renewed or expires. One that expires is deleted."""
    versions = []

    def unchanged() -> str:
        lease = api.get(leases.of_run(run))
        versions.append(lease and lease["metadata"]["resourceVersion"])
        return (
            "another run holds a claim, which it has yet to renew"
            if versions[-1] and versions[-1] == versions[0]
            else ""
        )

    if wait(unchanged, time.monotonic() + SECONDS):
        api.delete(leases.of_run(run), preconditions={"resourceVersion": versions[0] if versions else ""})
        return False
    return versions[-1] is not None


def claim(api: Api, run: str, holder: str, names: list[str]) -> None:
    """Refuse if a live run has one of these nodes."""
    while True:
        with objects.lease(api):
            others = {
                each["metadata"]["labels"][_LABEL]: each for each in api.items(leases.LEASES, labelSelector=_LABEL)
            }
            own = others.pop(run, None)
            rivals = {key: each for key, each in others.items() if _shared(each, names)}
            if not rivals:
                _forget_old(api, others)
                record = json.dumps({"format": marks.FORMAT, "nodes": names})
                metadata = {"name": f"gpufleet-run-{run}", "labels": {_LABEL: run}, "annotations": {_NODES: record}}
                spec = {"holderIdentity": holder, "leaseDurationSeconds": SECONDS, "renewTime": objects.now()}
                if own:
                    api.call("PATCH", leases.of_run(run), {"metadata": metadata}, "application/merge-patch+json")
                else:
                    api.call("POST", leases.LEASES, {"metadata": metadata, "spec": spec})
                return
        for key, lease in rivals.items():
            if is_alive(api, key):
                raise FleetError(
                    f"Nothing was changed: another run, {lease['spec']['holderIdentity']}, is at work on "
                    f"{', '.join(_shared(lease, names))}.",
                    "Run again when it has ended.",
                )


def other_runs(api: Api, run: str) -> list[str]:
    """Name the other runs that are at work."""
    runs = [each["metadata"]["labels"][_LABEL] for each in api.items(leases.LEASES, labelSelector=_LABEL)]
    return [each for each in runs if each != run and is_alive(api, each)]


def require_unchanged(api: Api, fingerprints: dict[str, str]) -> None:
    """Another run may have come and gone between this one's reading of the cluster and its claim."""
    nodes = reading.list_nodes(api)
    changed = [name for name, seen in fingerprints.items() if marks.fingerprint(nodes.get(name)) != seen]
    if changed:
        raise FleetError(f"Nothing was changed: another run has changed {', '.join(changed)} meanwhile.", "Run again.")


def _forget_old(api: Api, claims: dict[str, Data]) -> None:
    yesterday = (datetime.now(timezone.utc) - timedelta(days=1)).strftime("%Y-%m-%dT%H")
    for run, lease in claims.items():
        if lease["spec"]["renewTime"] < yesterday:
            api.delete(leases.of_run(run))
