"""Multi-Instance GPU: each card is split in hardware, and NVIDIA's device plugin hands out the parts."""

from collections import Counter

from ..model import cards as card_kinds
from ..model.errors import FleetError
from ..model.facts import Card, Gpu
from ..model.settings import SettingName, Settings
from ..model.values import numbers
from ..model.work import Command
from . import mig_profiles, nvidia_plugin
from .base import Layout, NodeClass, NodeContext, Proof

_PREFIX = "nvidia.com/mig-"
_KEYS: tuple[SettingName, ...] = ("gpu_mig_layout", "gpu_mig_card_layouts")


def _in_force(context: NodeContext) -> Settings:
    """The two settings are one layout, so naming either replaces both."""
    settings = context.settings
    own: Settings = {
        "gpu_mig_layout": settings["gpu_mig_layout"],
        "gpu_mig_card_layouts": settings["gpu_mig_card_layouts"],
    }
    return own if any(key in settings["named"] for key in _KEYS) else {**own, **context.laid_out}


def _layouts(settings: Settings, count: int) -> list[list[str]]:
    own = settings["gpu_mig_card_layouts"]
    strays = sorted(own.keys() - set(map(str, range(count))))
    if strays:
        raise FleetError(
            f"gpu_mig_card_layouts has the key {strays[0]}, but the host has {count} card(s).", "Number them from 0."
        )
    common = mig_profiles.expand(settings["gpu_mig_layout"], "gpu_mig_layout")
    layouts = [
        mig_profiles.expand(own[index], "gpu_mig_card_layouts") if index in own else common
        for index in map(str, range(count))
    ]
    if not all(layouts):
        raise FleetError(f"Card {layouts.index([])} has no MIG layout.", "Set gpu_mig_layout, such as 7x1g.5gb.")
    return layouts


def _resources(settings: Settings, memory: list[int]) -> dict[str, int]:
    return dict(Counter(_PREFIX + name for layout in _layouts(settings, len(memory)) for name in sorted(layout)))


def _split(card: Card, names: list[str]) -> list[Command]:
    """From Hopper on, even the mode is lost at a reboot."""
    instances = ",".join(mig_profiles.place(names, card))
    return [
        ["nvidia-smi", "-i", card["address"], "-mig", "1"],
        ["nvidia-smi", "mig", "-i", card["address"], "-cgi", instances, "-C"],
    ]


def _emptying(gpu: Gpu) -> list[Command]:
    """Either command fails where there is nothing to destroy."""
    if gpu.get("unread"):
        raise FleetError(f"The MIG instances can't be listed: {gpu['unread']}", "Look for NVRM lines in dmesg.")
    flags = ["-dci"] * bool(gpu.get("devices")) + ["-dgi"] * bool(gpu.get("instances"))
    return [["nvidia-smi", "mig", "-i", gpu["bus_id"], flag] for flag in flags]


def _at_boot(settings: Settings, cards: list[Card]) -> list[Command]:
    pairs = zip(cards, _layouts(settings, len(cards)), strict=True)
    return [command for card, names in pairs for command in _split(card, names)]


def _changes(settings: Settings, cards: list[Card], gpus: list[Gpu]) -> list[Command]:
    commands = []
    for card, names in zip(cards, _layouts(settings, len(cards)), strict=True):
        gpu = card_kinds.listed_as(card["address"], gpus)
        if gpu and not gpu["has_mig"]:
            raise mig_profiles.no_mig(card)
        if not gpu or not sorted(names) == sorted(gpu.get("instances", [])) == sorted(gpu.get("devices", [])):
            commands += [*(_emptying(gpu) if gpu else []), *_split(card, names)]
    return commands


def _undo(gpus: list[Gpu]) -> list[Command]:
    """A card that is whole is told too, since the mode may be pending."""
    return [command for gpu in gpus for command in (*_emptying(gpu), ["nvidia-smi", "-i", gpu["bus_id"], "-mig", "0"])]


def _limit_mib(settings: Settings, memory: list[int], request: dict[str, int]) -> int:
    """A profile's name gives its memory, rounded to the nearest GiB."""
    return (numbers(next(iter(request)).rpartition("g.")[2])[0] + 1) * 1024


CLASS = NodeClass(
    name="mig",
    also_labelled={},
    resources=_resources,
    registers=(f"{_PREFIX}*",),
    plugin=lambda context: nvidia_plugin.plugin(context, "mig", mig=True),
    in_force=_in_force,
    layout=Layout(_KEYS, _at_boot, _changes, _undo),
    proof=Proof(limit_mib=_limit_mib),
    suits_runtime_class=True,
    skips_dgx_display=True,
)
