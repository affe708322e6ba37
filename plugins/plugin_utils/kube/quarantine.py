"""A Node's record of its quarantine, of the repairs that it has had, and of a failed burn-in."""

import json
from datetime import datetime, timedelta, timezone

from ..model.roles import Quarantine, Repair
from ..model.values import Data, dig
from . import marks, nodes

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
    """Say whether every step of that quarantine has been taken, and none undone."""
    closed = marks.is_unproven(node) and dig(node, "spec", "unschedulable") and marks.out_of_service(node)
    told = nodes.condition(node, CONDITION)
    announced = (told.get("status"), told.get("reason")) == ("True", wanted["reason"])
    return bool(closed) and announced and findings(node) == wanted["findings"]


def failed_burn_in(node: Data | None) -> Data:
    """Return its `seconds` and its `failure`. The node owes a burn-in until it passes one."""
    return dict(dig(marks.readable(node, marks.HEALTH), "burn_in", default={}))


def repairs(node: Data | None) -> list[Data]:
    """Those of the last week count, and for as long as a quarantine lasts none is forgotten."""
    since = "" if findings(node) else _ago(REMEMBERED)
    return [each for each in dig(marks.readable(node, marks.HEALTH), "repairs", default=[]) if each["time"] >= since]


def _patch(node: Data, **changes: object) -> Data:
    before = marks.record(node, marks.HEALTH)
    after = {key: value for key, value in {**before, "repairs": repairs(node), **changes}.items() if value is not None}
    text = json.dumps(after) if after["findings"] or after["repairs"] or "burn_in" in after else None
    return {} if after == before else {"metadata": {"annotations": {marks.HEALTH: text}}}


def begin_patch(node: Data, wanted: Quarantine) -> Data:
    return _patch(node, findings=wanted["findings"])


def end_patch(node: Data) -> Data:
    return _patch(node, findings=[])


def repair_patch(node: Data, repair: Repair) -> Data:
    return _patch(node, repairs=[*repairs(node), {**repair, "time": now()}])


def burn_in_patch(node: Data, seconds: int, failure: str) -> Data:
    return _patch(node, burn_in={"seconds": seconds, "failure": failure[:1000]} if failure else None)
