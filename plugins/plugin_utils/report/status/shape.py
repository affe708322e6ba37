"""The status, as docs/reference/status.md describes it. A change to its meaning needs a new format."""

from typing import Literal, TypedDict

FORMAT = 1
State = Literal["ok", "drift", "unknown", "broken", "maintenance"]


class Share(TypedDict):
    name: str
    amount: int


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
        "kernel": str | None,
        "driver": dict[str, str | None],
        "runtime": str | None,
        "reboot_pending": str | None,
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


class ClusterStatus(TypedDict):
    version: str | None
    unread: str | None
    drift: list[str]
    warnings: list[str]
    stuck_pods: list[StuckPod]


class Status(TypedDict):
    format: int
    time: str
    cluster: ClusterStatus
    nodes: list[NodeStatus]
