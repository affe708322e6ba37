"""Sums up what pods hold of a node's cards."""

from collections import defaultdict

from ... import classes
from ...classes.base import Claimed, Ledger
from ...kube import nodes
from ...kube.manifests import Fetch
from ...model.values import Data
from .shape import Allocation


def _entry(card: int | str, resource: str, unit: str, total: int, held: dict[str, int]) -> Allocation:
    allocated = sum(held.values())
    return {
        "card": card,
        "resource": resource,
        "unit": unit,
        "allocated": allocated,
        "total": total,
        "percent": 100 * allocated // total if total else 0,
        "pods": [{"name": name, "amount": amount} for name, amount in sorted(held.items())],
    }


def _by_card(ledger: Ledger, node: Data, pods: list[Data]) -> list[Allocation]:
    sizes = ledger.sizes(node)
    unit = ledger.unit(sizes[0])
    held: dict[int, dict[str, int]] = defaultdict(dict)
    for pod in pods:
        for card, amount in ledger.shares(pod, node).items():
            if amount:
                held[card if 0 <= card < len(sizes) else -1][nodes.title(pod)] = amount
    entries = [_entry(card, ledger.resource, unit, size, held[card]) for card, size in enumerate(sizes)]
    return entries + ([_entry("pending", ledger.resource, unit, 0, held[-1])] if held[-1] else [])


def _claimed(index: int, card: Claimed) -> Allocation:
    """Pods that share a claim hold one card between them."""
    entry = _entry(index, card.resource, "", 1, dict.fromkeys(list(card.holders)[:1], 1))
    return {**entry, "pods": [{"name": pod, "amount": 1, "claim": name} for pod, name in sorted(card.holders.items())]}


def of(node: Data, pods: list[Data], fetch: Fetch) -> list[Allocation]:
    """Go by what the Node offers, so that this works whoever deployed its plugin."""
    if cards := classes.by_card(node, pods, fetch):
        return [_claimed(*each) for each in enumerate(cards)]
    for node_class in classes.ALL.values():
        ledger = node_class.ledger
        if ledger and ledger.sizes(node):
            return _by_card(ledger, node, pods)
    entries, offered = [], classes.offered(node, fetch)
    asked = {nodes.title(pod): classes.held(pod, fetch) for pod in pods}
    for resource in sorted(
        filter(classes.is_resource, {*offered, *(name for each in asked.values() for name in each)})
    ):
        held = {title: each[resource] for title, each in asked.items() if each.get(resource)}
        if held or offered.get(resource):
            entries.append(_entry("all", resource, "", offered.get(resource, 0), held))
    return entries
