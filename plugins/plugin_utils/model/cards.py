"""Tells NVIDIA's cards apart, and finds which of a host's are there to compute."""

from collections import Counter

from .facts import Card, Facts, Gpu

DGX_DISPLAY = "it is a DGX Station's display card"


def listed_as(address: str, gpus: list[Gpu]) -> Gpu | None:
    """Return nvidia-smi's entry for a card. It writes the PCI domain with eight digits."""
    return next((gpu for gpu in gpus if gpu["bus_id"].lower()[-12:] == address[-12:]), None)


def left_out(facts: Facts, ignored: list[str]) -> dict[str, str]:
    """Return the reason for each card that is not to compute, by its address."""
    reasons = {card["address"]: "it is bound to vfio-pci" for card in facts["cards"] if card["driver"] == "vfio-pci"}
    named = [card["address"] for card in facts["cards"] if card["address"] in ignored]
    reasons |= dict.fromkeys(named, "it is in gpu_ignore_cards")
    rest = [card for card in facts["cards"] if card["address"] not in reasons]
    for card in rest:
        gpu = listed_as(card["address"], facts["driver"]["smi"]["gpus"])
        if gpu and gpu["name"].endswith("DGX Display"):
            reasons[card["address"]] = DGX_DISPLAY
        elif card["vga"] and card["driver"] != "nvidia" and holds_back(card, rest):
            reasons[card["address"]] = "it is a display card that no current driver shares with the others"
    return reasons


BEFORE_TURING = ("Kepler", "Maxwell", "Pascal", "Volta")


_GRACE_ATTACHED = ((0x2340, 0x237F), (0x2940, 0x297F), (0x31A1, 0x31A1), (0x31C0, 0x31FF))


def title(card: Card) -> str:
    return f"{card['model']} ({card['architecture']})"


def is_grace_attached(card: Card) -> bool:
    return any(first <= int(card["device"], 16) <= last for first, last in _GRACE_ATTACHED)


def needs_open_modules(card: Card) -> bool:
    return card["architecture"] == "Blackwell" or is_grace_attached(card)


def holds_back(card: Card, others: list[Card]) -> bool:
    """Say whether a card would force an ended driver, or the wrong modules, on newer ones."""
    newer = [each for each in others if each["architecture"] not in ("Kepler", card["architecture"])]
    if card["architecture"] == "Kepler":
        return bool(newer)
    return card["architecture"] in BEFORE_TURING and any(map(needs_open_modules, newer))


def describe(cards: list[Card]) -> str:
    return ", ".join(f"{count} x {title}" for title, count in Counter(map(title, cards)).items())
