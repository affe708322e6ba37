"""Sums up what pods hold of a node's cards."""

from collections import defaultdict

from .. import classes
from ..classes.base import Ledger
from ..cluster import nodes
from ..values import Data


def _entry(card: int | str, resource: str, unit: str, total: int, held: dict[str, int]) -> Data:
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


def _by_card(ledger: Ledger, node: Data, pods: list[Data]) -> list[Data]:
    sizes = ledger.sizes(node)
    unit = ledger.unit(sizes[0])
    held: dict[int, dict[str, int]] = defaultdict(dict)
    for pod in pods:
        for card, amount in ledger.shares(pod, node).items():
            if amount:
                held[card if 0 <= card < len(sizes) else -1][nodes.title(pod)] = amount
    entries = [_entry(card, ledger.resource, unit, size, held[card]) for card, size in enumerate(sizes)]
    return entries + ([_entry("pending", ledger.resource, unit, 0, held[-1])] if held[-1] else [])


def of(node: Data, pods: list[Data]) -> list[Data]:
    """Go by what the Node offers, so that this works whoever deployed its plugin."""
    for node_class in classes.ALL.values():
        ledger = node_class.ledger
        if ledger and ledger.sizes(node):
            return _by_card(ledger, node, pods)
    entries = []
    names = {*nodes.resource_names(node), *(name for pod in pods for name in nodes.limited(pod))}
    for resource in sorted(filter(classes.is_resource, names)):
        held = {nodes.title(pod): amount for pod in pods if (amount := nodes.requested(pod, resource))}
        if held or nodes.allocatable(node, resource):
            entries.append(_entry("all", resource, "", nodes.allocatable(node, resource), held))
    return entries
