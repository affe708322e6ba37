"""Which of a host's NVIDIA cards are there to compute."""

from ..values import Data
from . import compatibility

DGX_DISPLAY = "it is a DGX Station's display card"


def listed_as(card: Data, gpus: list[Data]) -> Data:
    """Return nvidia-smi's entry for a card, if it has one. It writes the PCI domain with eight digits."""
    return next((gpu for gpu in gpus if gpu["bus_id"].lower()[-12:] == card["address"][-12:]), {})


def left_out(facts: Data, ignored: list[str]) -> dict[str, str]:
    """Return the reason for each card that is not to compute, by its address."""
    reasons = {card["address"]: "it is bound to vfio-pci" for card in facts["cards"] if card["driver"] == "vfio-pci"}
    named = [card["address"] for card in facts["cards"] if card["address"] in ignored]
    reasons |= dict.fromkeys(named, "it is in gpu_ignore_cards")
    rest = [card for card in facts["cards"] if card["address"] not in reasons]
    for card in rest:
        if listed_as(card, facts["driver"]["smi"]["gpus"]).get("name", "").endswith("DGX Display"):
            reasons[card["address"]] = DGX_DISPLAY
        elif card["vga"] and card["driver"] != "nvidia" and compatibility.holds_back(card, rest):
            reasons[card["address"]] = "it is a display card that no current driver shares with the others"
    return reasons
