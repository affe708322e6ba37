"""The status, as docs/reference/status.md describes it. A change to its meaning needs a new format."""

from typing import Literal, TypedDict

from ...model.health import Finding

FORMAT = 1
State = Literal["ok", "drift", "degraded", "unknown", "broken", "maintenance"]


class _Share(TypedDict):
    name: str
    amount: int


class Share(_Share, total=False):
    claim: str  # the ResourceClaim, in the pod's namespace


class Allocation(TypedDict):
    card: int | str
    resource: str
    unit: str
    allocated: int
    total: int
    percent: int
    pods: list[Share]


class ShownCard(TypedDict):
    address: str
    model: str
    memory_mib: int | None
    serial: str | None
    findings: list[Finding]


class Usage(TypedDict):
    """How many cards of one model there are."""

    model: str
    free: int
    used: int
    unavailable: int


class Counts(TypedDict):
    expected: int | None
    allocatable: int | None


class ShownFault(TypedDict):
    layer: str
    evidence: str
    fix: str


NodeStatus = TypedDict(
    "NodeStatus",
    {
        "name": str,
        "host": str | None,
        "state": State,
        "cards": list[ShownCard],
        "findings": list[Finding],  # those that are of no listed card
        "health_unread": str | None,
        "usage": list[Usage],
        "kernel": str | None,
        "driver": dict[str, str | None],
        "runtime": str | None,
        "reboot_pending": str | None,
        "certificate_days": int | None,
        "class": str | None,
        "inventory_class": str | None,
        "resources": dict[str, Counts],
        "cordoned": bool,
        "out_of_service": str | None,
        "fault": ShownFault | None,
        "drift": list[str],
        "warnings": list[str],
        "unread": str | None,
        "allocations": list[Allocation],
    },
    total=False,
)
StuckPod = TypedDict("StuckPod", {"name": str, "class": str, "fields": list[str]})


class PendingPod(TypedDict):
    name: str
    requests: dict[str, int]
    reason: str


class ClusterStatus(TypedDict):
    version: str | None
    unread: str | None
    drift: list[str]
    warnings: list[str]
    stuck_pods: list[StuckPod]
    pending_pods: list[PendingPod]


class Status(TypedDict):
    format: int
    time: str
    usage: list[Usage]
    cluster: ClusterStatus
    nodes: list[NodeStatus]


def findings_of(node: NodeStatus) -> list[Finding]:
    return [*(finding for card in node["cards"] for finding in card["findings"]), *node["findings"]]


def is_sick(node: NodeStatus) -> bool:
    return any(finding["severity"] == "fatal" for finding in findings_of(node))


def is_amiss(node: NodeStatus) -> bool:
    """A card's warning alone is not, since a sound card can have one for years."""
    if node["state"] == "degraded":
        return bool(is_sick(node) or node["drift"] or node["out_of_service"] or node["unread"])
    return node["state"] not in ("ok", "maintenance")
