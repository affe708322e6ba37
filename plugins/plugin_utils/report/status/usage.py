"""Counts cards as free, used or unavailable."""

from collections.abc import Iterable

from ...kube import marks, nodes
from ...model.values import Data
from . import shape
from .shape import NodeStatus, Usage

UNKNOWN_MODEL = "unknown"
_WHOLE_CARDS = ("nvidia.com/gpu", "amd.com/gpu")


def _models(entry: NodeStatus, node: Data | None) -> list[str]:
    """A card that the host no longer shows, or can't be asked for, is known only by its Node's count."""
    models = [card["model"] for card in entry["cards"]]
    by_card = sum(isinstance(each["card"], int) for each in entry["allocations"])
    counted = 0 if models else by_card or sum(nodes.capacity(node or {}, name) for name in _WHOLE_CARDS)
    missing = (sum(marks.proven_cards(node).values()) or counted) - len(models)
    return models + [models[0] if len(set(models)) == 1 else UNKNOWN_MODEL] * missing


def _used(entry: NodeStatus) -> set[int]:
    """Where the API does not say which card a pod has, each device that is held counts as a card of its own."""
    held = [each for each in entry["allocations"] if each["allocated"]]
    unplaced = sum(each["allocated"] for each in held if each["card"] == "all")
    return {each["card"] for each in held if isinstance(each["card"], int)} or set(range(min(unplaced, 1024)))


def _takes_pods(entry: NodeStatus) -> bool:
    offers = any(counts["allocatable"] for counts in entry["resources"].values())
    closed = entry["cordoned"] or entry["out_of_service"] or entry["fault"] or entry["unread"] or shape.is_sick(entry)
    return offers and not closed


def of_node(entry: NodeStatus, node: Data | None) -> list[Usage]:
    used, serves = _used(entry), _takes_pods(entry)
    return summed(
        {
            "model": model,
            "free": int(serves and index not in used),
            "used": int(index in used),
            "unavailable": int(not serves and index not in used),
        }
        for index, model in enumerate(_models(entry, node))
    )


def summed(entries: Iterable[Usage]) -> list[Usage]:
    by_model: dict[str, Usage] = {}
    for each in entries:
        total = by_model.setdefault(each["model"], {"model": each["model"], "free": 0, "used": 0, "unavailable": 0})
        total["free"] += each["free"]
        total["used"] += each["used"]
        total["unavailable"] += each["unavailable"]
    return [by_model[model] for model in sorted(by_model)]
