"""The MIG profiles of each card, and where on the card a layout's instances go."""

import re

from ..model.errors import FleetError
from ..model.facts import Card

# A profile's compute slices, its memory slices, and the memory slices at which it may start.
_OF_SEVEN = (
    (1, 1, (0, 1, 2, 3, 4, 5, 6)),
    (1, 2, (0, 2, 4, 6)),
    (2, 2, (0, 2, 4)),
    (3, 4, (4, 0)),
    (4, 4, (0,)),
    (7, 8, (0,)),
)
_OF_FOUR = ((1, 1, (0, 1, 2, 3)), (2, 2, (0, 2)), (4, 4, (0,)))
# By PCI device id, the GB in the names of those profiles. A table, since a card answers only once it is in MIG mode.
_GB = {
    "20b7": (6, 12, 24),
    "2bb5": (24, 48, 96),
    "20b0 20b1 20f1 20f6": (5, 10, 10, 20, 20, 40),
    "20b2 20b5 20f3 20f5 2322 2324 2330 2331": (10, 20, 20, 40, 40, 80),
    "2321 2339 233a": (12, 24, 24, 47, 47, 94),
    "20b6 2329 233d 2342": (12, 24, 24, 48, 48, 96),
    "232c 2335 233b": (18, 35, 35, 71, 71, 141),
    "2348": (18, 36, 36, 72, 72, 144),
    "2901": (23, 45, 45, 90, 90, 180),
    "2941": (23, 47, 47, 93, 93, 186),
    "3182": (34, 67, 67, 135, 135, 269),
    "31c2": (35, 70, 70, 139, 139, 278),
}
_Profiles = dict[str, tuple[int, tuple[int, ...]]]


def expand(entries: object, variable: str) -> list[str]:
    """Turn `2x1g.5gb` and the like into one profile for each instance."""
    names = []
    for entry in entries if isinstance(entries, list) else str(entries).split(","):
        found = re.fullmatch(r"(?:([1-7]) *x *)?(\dg\.\d{1,3}gb)", str(entry).strip().lower(), re.ASCII)
        if not found:
            raise FleetError(
                f"{variable} has {str(entry)[:40]!r}, which is no plain MIG profile.",
                "Write it like 3g.20gb, or 7x1g.5gb for several.",
            )
        names += [found[2]] * int(found[1] or 1)
    return names


def _profiles(card: Card) -> _Profiles:
    sizes = next((sizes for devices, sizes in _GB.items() if card["device"] in devices.split()), None)
    if not sizes:
        return {}
    shapes = _OF_SEVEN if len(sizes) == len(_OF_SEVEN) else _OF_FOUR
    return {f"{slices}g.{gb}gb": (span, starts) for gb, (slices, span, starts) in zip(sizes, shapes, strict=True)}


def _search(names: list[str], profiles: _Profiles, taken: frozenset[int]) -> list[str] | None:
    if not names:
        return []
    span, starts = profiles[names[0]]
    for start in starts:
        slices = set(range(start, start + span))
        if taken.isdisjoint(slices) and (rest := _search(names[1:], profiles, taken | slices)) is not None:
            return [f"{names[0]}:{start}", *rest]
    return None


def _may_have_mig(card: Card) -> bool:
    is_ga100 = 0x2080 <= int(card["device"], 16) <= 0x20FF
    return is_ga100 or (card["architecture"] in ("Hopper", "Blackwell", "unknown") and "GeForce" not in card["model"])


def no_mig(card: Card) -> FleetError:
    return FleetError(
        f"The {card['model']} at {card['address']} has no MIG.",
        "MIG needs an A30, an A100 or a later card of their kind. Choose another gpu_class.",
    )


def place(names: list[str], card: Card) -> list[str]:
    """Return each instance as PROFILE:START. Left to itself, the driver fails some layouts that would fit."""
    profiles, subject = _profiles(card), f"The {card['model']} at {card['address']}"
    if not profiles:
        if not _may_have_mig(card):
            raise no_mig(card)
        return sorted(names, reverse=True)  # widest first; it is for the driver to place them, or to refuse
    unknown = [name for name in names if name not in profiles]
    if unknown:
        raise FleetError(f"{subject} has no MIG profile {unknown[0]}.", f"Use these: {', '.join(profiles)}.")
    widest_first = sorted(names, key=lambda name: (-profiles[name][0], name))
    placed = _search(widest_first, profiles, frozenset())
    if placed is None:
        raise FleetError(f"{subject} has no room for {', '.join(names[:9])}.", "Leave an instance out of its layout.")
    return placed
