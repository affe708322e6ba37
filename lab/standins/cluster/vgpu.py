"""What HAMi and Volcano's vGPU have in common: cards on a Node's annotation, and shares on a pod's."""

import json
from collections import Counter
from dataclasses import dataclass

from lab.standins.cluster import objects
from lab.standins.cluster.api import Object


@dataclass(frozen=True)
class Dialect:
    """The names that one of them uses."""

    count: str
    memory: str
    register: str
    allocated: str
    waiting: str  # on a pod, until the plugin has served it


VOLCANO = Dialect(
    "volcano.sh/vgpu-number",
    "volcano.sh/vgpu-memory",
    "volcano.sh/node-vgpu-register",
    "volcano.sh/vgpu-ids-new",
    "volcano.sh/devices-to-allocate",
)


def hami(config: Object) -> Dialect:
    """Return HAMi's names, given the nvidia section of its device config."""
    notes = (
        f"hami.io/{name}" for name in ("node-nvidia-register", "vgpu-devices-allocated", "vgpu-devices-to-allocate")
    )
    return Dialect(config["resourceCountName"], config["resourceMemoryName"], *notes)


def shares(text: str) -> list[list[tuple[str, int]]]:
    """Return the UUID and memory of each container's cards."""
    return [[(one.split(",")[0], int(one.split(",")[2])) for one in each.split(":") if one] for each in text.split(";")]


def _sizes(node: Object, names: Dialect) -> dict[str, int]:
    text = objects.annotations(node).get(names.register, "")
    if text.startswith("["):
        return {card["id"]: card["devmem"] for card in json.loads(text)}
    return {card.split(",")[0]: int(card.split(",")[2]) for card in text.split(":") if card}


def choose(pod: Object, node: Object, pods: list[Object], names: Dialect) -> dict[str, str] | str:
    """Return the annotations that put a pod on a node's cards, or why it does not fit. Cores are not counted."""
    sizes = _sizes(node, names)
    if not sizes or node["status"]["allocatable"].get(names.count, "0") == "0":
        return "node unregistered"
    free = Counter(sizes)
    for other in objects.active_on(pods, objects.name(node)):
        for container in shares(objects.annotations(other).get(names.allocated, "")):
            free.subtract(dict(container))
    entries = []
    for container in pod["spec"]["containers"]:
        count, memory = objects.limit(container, names.count), objects.limit(container, names.memory)
        cards = {card: memory or size for card, size in sizes.items() if free[card] >= (memory or size)}
        if len(cards) < count:
            return "CardInsufficientMemory"
        taken = dict(list(cards.items())[:count])
        free.subtract(taken)
        entries.append("".join(f"{card},NVIDIA,{amount},0:" for card, amount in taken.items()))
    return dict.fromkeys((names.allocated, names.waiting), ";".join(entries) + ";" * (names != VOLCANO))
