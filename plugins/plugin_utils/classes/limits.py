"""The limits of the plugins that count memory, and of the images that their makers published."""

import itertools
from typing import cast

from ..kube import nodes
from ..model.errors import FleetError
from ..model.settings import SettingName, Settings
from .base import NodeContext

_MESSAGE_BYTES = 4 * 1024 * 1024  # what kubelet takes in one gRPC message
_FRAMING = 13  # around a device's id: three tags, three lengths and the word Healthy


def _bytes(units: int, prefix: int) -> int:
    digits = sum(max(units - (10**power if power else 0), 0) for power in range(len(str(units))))
    return units * (_FRAMING + prefix) + digits


def fits_kubelet(cards: int, units: int, prefix: int) -> bool:
    """Each unit is a device, whose id is `prefix` characters and its number, and all go in one message."""
    return cards * _bytes(units, prefix) <= _MESSAGE_BYTES


def units(memory: list[int], factor: int, prefix: int, key: SettingName) -> int:
    """Count the cards' memory in units of `factor` MiB, which is the setting `key`."""

    def fits(each: int) -> bool:
        return sum(_bytes(size // each, prefix) for size in memory) <= _MESSAGE_BYTES

    if not fits(factor):
        raise FleetError(
            f"In units of {factor} MiB, {len(memory)} card(s) of {max(memory)} MiB are more devices than fit in "
            "kubelet's 4 MiB message, so the node would offer none.",
            f"Set {key} to {next(filter(fits, itertools.count(factor)))} or more for the whole class. Pods then "
            "ask in such units.",
        )
    if factor > min(memory):
        raise FleetError(f"{key} is {factor}, but a card has {min(memory)} MiB.", "Lower it.")
    return sum(size // factor for size in memory)


def shares(settings: Settings, key: SettingName) -> int:
    count = cast(int, settings[key])
    if not 1 <= count <= 100:
        raise FleetError(f"{key} is {count}.", "Set it to between 1 and 100.")
    return count


def same_size(memory: list[int], node_class: str) -> int:
    """Return the MiB of the first card, which these plugins take every card to have."""
    if min(memory) < max(memory) * 0.9:
        raise FleetError(
            f"The {node_class} plugin counts every card as the first, but they have "
            f"{min(memory)} to {max(memory)} MiB.",
            "Put cards of one size in this host, or use gpu_class=time_slicing.",
        )
    return memory[0]


def unnamed_unit(context: NodeContext, key: SettingName, resource: str, daemon_set: str) -> list[FleetError]:
    if context.deployed(daemon_set) or key in context.settings["named"]:
        return []
    everyone = context.cluster.nodes.items()
    earlier = next((name for name, node in everyone if resource in nodes.resource_names(node)), None)
    found = f"{earlier} has had {resource} from a plugin that is gone or not ours, and pods ask in its unit."
    return [FleetError(found, f"Say which unit that is in {key}.")] if earlier else []


def needs_image(context: NodeContext, key: SettingName, daemon_set: str, flaw: str, source: str) -> list[FleetError]:
    """Ask for an image where upstream's has this `flaw`, unless one is named or deployed."""
    if key in context.settings["named"] or context.deployed(daemon_set):
        return []
    return [FleetError(f"No published image suits {key} here: {flaw}.", f"Build one from {source}, and name it there.")]
