"""What planners take and give: settings and facts in, steps and refusals out."""

import contextlib
import enum
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ...module_utils import store
from .. import classes
from ..classes.base import NodeClass, Vendor
from ..cluster import identity
from ..errors import FleetError
from ..values import Data, read_record
from . import cards as card_choice

OURS = "# Written by gpufleet.k8s"


class Disturbs(enum.IntEnum):
    NOTHING = 0
    SERVICE = 1
    PODS = 2
    REBOOT = 3


@dataclass(frozen=True)
class Step:
    action: str  # what the role looks for
    text: str  # what the operator reads
    disturbs: Disturbs = Disturbs.NOTHING
    if_vacant: Disturbs | None = None  # what a change of isolation disturbs on a node where no pod holds a card


@dataclass
class Layer:
    """One layer's plan for one host. `data` holds what its role needs to carry the steps out."""

    steps: list[Step] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    data: Data = field(default_factory=dict)
    diff: list[str] = field(default_factory=list)
    # To be checked from the host before anything changes.
    needs_packages: list[Data] = field(default_factory=list)
    needs_files: list[Data] = field(default_factory=list)
    needs_programs: list[Data] = field(default_factory=list)

    def add(
        self,
        action: str,
        text: str,
        disturbs: Disturbs = Disturbs.NOTHING,
        if_vacant: Disturbs | None = None,
        **data: Any,
    ) -> None:
        self.steps.append(Step(action, text, disturbs, if_vacant))
        self.data.update(data)

    def write(self, host: "Host", path: str, text: str) -> bool:
        """Have the role write a file that is wholly ours, unless it is already so. Say whether it will."""
        differs = host.facts["own_files"].get(path) != text
        if differs:
            self.data.setdefault("files", {})[path] = text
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

    def has(self, action: str) -> bool:
        return any(step.action == action for step in self.steps)


@dataclass(frozen=True)
class Host:
    """One observed host."""

    name: str
    settings: Data
    facts: Data
    secrets: Data
    control_plane: bool = False
    worker: bool = True
    local: bool = False  # it is the controller
    outside: bool = False  # --limit leaves it out, and only its scheduler may change
    taken: Data = field(default_factory=dict)  # the settings that come from the cluster or the playbook

    def taking(self, values: Data) -> "Host":
        return replace(self, settings={**self.settings, **values}, taken={**self.taken, **values})

    @property
    def node_class(self) -> NodeClass | None:
        return classes.ALL.get(self.settings["class"])

    @property
    def joined(self) -> bool:
        return bool(self.facts["kubelet"]["joined"])

    @property
    def joined_by_us(self) -> bool:
        kubelet = self.facts["kubelet"]
        return bool(self.record(store.JOIN_RECORD) or kubelet["record"]) and not kubelet["kubespray"]

    @property
    def for_kubelet(self) -> bool:
        return self.joined or self.control_plane or self.worker

    def record(self, path: str) -> Data:
        """Read one of our records on the host, which is empty if it is not there."""
        text = self.facts["own_files"].get(path)
        remedy = "Restore it, or delete it. What it tells of then counts as your own, and is never removed for you."
        return {} if text is None else read_record(text, store.SHAPES[path], f"{path} on {self.name}", remedy)

    def wrote(self, path: str) -> bool:
        return str(self.facts["own_files"].get(path, "")).startswith(OURS)

    @cached_property
    def left_out(self) -> dict[str, str]:
        return card_choice.left_out(self.facts, self.settings["ignore_cards"])

    @property
    def cards(self) -> list[Data]:
        """NVIDIA's cards that are to compute."""
        return [card for card in self.facts["cards"] if card["address"] not in self.left_out]

    @property
    def gpus(self) -> list[Data]:
        """Those cards, as nvidia-smi lists them."""
        gpus = self.facts["driver"]["smi"]["gpus"]
        others = [card_choice.listed_as({"address": address}, gpus) for address in self.left_out]
        return [gpu for gpu in gpus if gpu not in others]

    @property
    def has_nvswitch(self) -> bool:
        return bool(self.facts["nvswitches"] or self.facts["switch_bridges"])

    @property
    def vendor(self) -> Vendor | None:
        """The maker of its class's cards, unless that is NVIDIA."""
        return self.node_class.vendor if self.node_class else None

    @property
    def class_cards(self) -> list[Data]:
        return self.vendor.cards(self.facts) if self.vendor else self.cards

    @cached_property
    def node_name(self) -> str:
        """A joined host is who its certificate says. Any other gets the name that kubelet would choose."""
        kubelet = self.facts["kubelet"]
        chosen = kubelet["flags"].get("hostname-override") or self.facts["system"]["hostname"]
        try:
            certified = identity.node_name(kubelet["certificate"])
        except FleetError:
            certified = ""  # refused by the membership planner
        return certified or str(chosen).strip().lower()

    @property
    def reload_disturbs(self) -> Disturbs:
        """Package scripts run `systemctl daemon-reload`, which can cut running containers off from their GPUs."""
        driver = self.facts["driver"]
        in_containers = driver["in_containers"] or any(holder["place"] != "host" for holder in driver["holders"])
        return Disturbs.PODS if in_containers else Disturbs.NOTHING

    @property
    def occupied(self) -> bool:
        """Say whether anybody's work may be running here."""
        docker = self.facts["runtime"]["docker"]["loaded"]
        return self.joined or self.reload_disturbs == Disturbs.PODS or bool(docker and docker["running"])

    @property
    def proxy(self) -> dict[str, str]:
        """The environment for whatever fetches from outside. Programs differ in the letter case that they read."""
        url = self.settings["http_proxy"]
        direct = ",".join(["localhost", "127.0.0.1", *self.settings["no_proxy"]])
        lower = {"http_proxy": url, "https_proxy": url, "no_proxy": direct} if url else {}
        return {**lower, **{name.upper(): value for name, value in lower.items()}}
