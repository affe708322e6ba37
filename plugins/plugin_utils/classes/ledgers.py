"""Reads which card a pod has, from what the schedulers write on pods and the plugins on Nodes."""

import re
from collections import Counter
from collections.abc import Callable

from ..kube import nodes
from ..model.values import Data, dig
from .base import Ledger

_SHARE = re.compile(r"([^,:;]+),[^,:;]*,(\d{1,9}),\d*", re.ASCII)  # UUID, maker, memory and cores


def equal_cards(resource: str, count: str, per_card: int = 1) -> Callable[[Data], list[int]]:
    def sizes(node: Data) -> list[int]:
        total, cards = nodes.allocatable(node, resource), nodes.allocatable(node, count) // per_card
        return [total // cards] * cards if total and cards else []

    return sizes


def by_uuid(resource: str, unit: str, count: str, register: Callable[[Data], dict[str, int]], note: str) -> Ledger:
    """`register` gives each card's size by its UUID, and `note` is the pod's annotation."""

    def shares(pod: Data, node: Data) -> dict[int, int]:
        places, taken = {uuid: index for index, uuid in enumerate(register(node))}, Counter[int]()
        containers = dig(pod, "metadata", "annotations", note, default="").split(";")
        # Where init containers are listed, they come first. They have ended by the time that the others run.
        for uuid, amount in _SHARE.findall(";".join(_of_main_containers(containers, pod))):
            taken[places.get(uuid, -1)] += int(amount)
        return dict(taken) or {-1: nodes.requested(pod, resource)}

    def sizes(node: Data) -> list[int]:
        return list(register(node).values()) if nodes.allocatable(node, count) else []

    return Ledger(resource, sizes, shares, lambda size: unit)


def _of_main_containers(entries: list[str], pod: Data) -> list[str]:
    first, main = pod["spec"].get("initContainers", []), pod["spec"]["containers"]
    if len(entries) <= len(first) + len(main):  # each entry is followed by a semicolon
        return entries
    sidecars = [entry for entry, each in zip(entries, first, strict=False) if each.get("restartPolicy") == "Always"]
    return [*sidecars, *entries[len(first) :]]
