"""Whose cards a class hands out, and what a host needs for them."""

from collections.abc import Collection
from dataclasses import dataclass

from ..model.errors import FleetError
from ..model.facts import Card, Facts
from ..model.roles import Role


@dataclass(frozen=True)
class Maker:
    """A maker whose cards the roles' own driver drives. One whose cards the kernel drives overrides the methods."""

    name: str
    plugin_image: str  # a pattern, by which another's copy of the plugin is known
    roles: tuple[Role, ...] = ()  # those that are only for this maker's cards
    other_holders: str = ""  # a pattern for the commands that keep the cards from a plugin
    other_resources: tuple[str, ...] = ()  # how the names begin of those that are no class's

    def needs(self, role: Role) -> bool:
        return role in self.roles

    def cards(self, facts: Facts, left_out: Collection[str]) -> list[Card]:
        """Return those that are to compute."""
        return [card for card in facts["cards"] if card["address"] not in left_out]

    def resources(self, cards: list[Card]) -> dict[str, int]:
        """Return what follows from the cards alone, whatever the class."""
        return {}

    def faults(self, cards: list[Card]) -> dict[str, FleetError]:
        """Say what is wrong with cards that no role looks after, under the name of the layer."""
        return {}


NVIDIA = Maker(
    "NVIDIA",
    r"((?<!rocm/)k8s|nvidia(-gpu)?|volcano.*)-device-plugin|gpushare|/hami:|gpu-manager",
    ("nvidia_driver", "cuda", "container_toolkit"),
    # An MPS daemon makes the cards exclusive, and NVIDIA's DRA driver hands them out. Its compute domains do not.
    r"\b(mps-control-daemon|gpu-kubelet-plugin|nvidia-dra-plugin)\b",
    ("nvidia.com/gpu",),
)
