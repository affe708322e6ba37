"""A Node's record of its quarantine and of the repairs that it has had."""

import json
from datetime import datetime, timedelta, timezone

from ..model.roles import Quarantine, Repair
from ..model.values import Data, dig
from . import marks

CONDITION = "GPUUnhealthy"
REMEMBERED = timedelta(days=7)


def _ago(span: timedelta) -> str:
    return (datetime.now(timezone.utc) - span).strftime("%Y-%m-%dT%H:%M:%SZ")


def now() -> str:
    return _ago(timedelta())


def findings(node: Data | None) -> list[str]:
    """Name what the node is in quarantine for, if it is."""
    return list(dig(marks.readable(node, marks.HEALTH), "findings", default=[]))


def is_closed_for(node: Data, wanted: Quarantine) -> bool:
    return findings(node) == wanted["findings"] and marks.is_unproven(node) and bool(dig(node, "spec", "unschedulable"))


def repairs(node: Data | None) -> list[Data]:
    """Those of the last week count, and for as long as a quarantine lasts none is forgotten."""
    since = "" if findings(node) else _ago(REMEMBERED)
    return [each for each in dig(marks.readable(node, marks.HEALTH), "repairs", default=[]) if each["time"] >= since]


def _patch(node: Data, found: list[str], done: list[Data]) -> Data:
    record = {"format": marks.FORMAT, "findings": found, "repairs": done}
    if record == marks.record(node, marks.HEALTH):
        return {}
    return {"metadata": {"annotations": {marks.HEALTH: json.dumps(record) if found or done else None}}}


def begin_patch(node: Data, wanted: Quarantine) -> Data:
    return _patch(node, wanted["findings"], repairs(node))


def end_patch(node: Data) -> Data:
    return _patch(node, [], repairs(node))


def repair_patch(node: Data, repair: Repair) -> Data:
    return _patch(node, findings(node), [*repairs(node), {**repair, "time": now()}])
