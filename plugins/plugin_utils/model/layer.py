"""What a planner gives: steps and refusals, and the data that its role needs."""

import contextlib
import enum
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypedDict, TypeVar, cast

from .errors import FleetError
from .facts import Facts
from .work import NeededFile, NeededProgram, PackageWork

OURS = "# Written by gpufleet.k8s"


class RoleData(TypedDict, total=False):
    files: dict[str, str]  # the text of each file that is wholly ours, and is to be written


class Observed(Protocol):
    @property
    def facts(self) -> Facts: ...


StepName = TypeVar("StepName", bound=str)
DataOfRole = TypeVar("DataOfRole", bound=RoleData)


class Disturbs(enum.IntEnum):
    NOTHING = 0
    SERVICE = 1
    PODS = 2
    REBOOT = 3


@dataclass(frozen=True)
class Step(Generic[StepName]):
    name: StepName  # what the role looks for
    text: str  # what the operator reads
    disturbs: Disturbs = Disturbs.NOTHING
    if_vacant: Disturbs | None = None  # what a change of isolation disturbs on a node where no pod holds a card


@dataclass
class Layer(Generic[StepName, DataOfRole]):
    """One role's plan for one host, while it is made."""

    steps: list[Step[StepName]] = field(default_factory=list)
    data: DataOfRole = field(default_factory=lambda: cast(DataOfRole, {}))
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    diff: list[str] = field(default_factory=list)
    # To be checked from the host before anything changes.
    needs_packages: list[PackageWork] = field(default_factory=list)
    needs_files: list[NeededFile] = field(default_factory=list)
    needs_programs: list[NeededProgram] = field(default_factory=list)

    def add(
        self,
        name: StepName,
        text: str,
        disturbs: Disturbs = Disturbs.NOTHING,
        if_vacant: Disturbs | None = None,
        data: DataOfRole | None = None,
    ) -> None:
        self.steps.append(Step(name, text, disturbs, if_vacant))
        cast(RoleData, self.data).update(data or RoleData())

    def has(self, *names: StepName) -> bool:
        """Say whether any of them is among the steps."""
        return any(step.name in names for step in self.steps)

    @property
    def names(self) -> list[StepName]:
        return [step.name for step in self.steps]

    def write(self, host: Observed, path: str, text: str) -> bool:
        """Have the role write a file that is wholly ours, unless it is already so. Say whether it will."""
        differs = host.facts["own_files"].get(path) != text
        if differs:
            cast(RoleData, self.data).setdefault("files", {})[path] = text
        return differs

    def refuse(self, found: str, remedy: str) -> None:
        self.refusals.append(str(FleetError(found, remedy)))

    @contextlib.contextmanager
    def refusing(self) -> Iterator[None]:
        """Take a FleetError as a refusal, so that the run goes on to find the other problems."""
        try:
            yield
        except FleetError as error:
            self.refusals.append(str(error))


# For what adds no step and no data, and so serves any role.
AnyLayer = Layer[Any, Any]
