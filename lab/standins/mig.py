"""An A100's MIG mode, which outlasts a reboot, and its instances, which go with the module."""

import argparse
import json
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from lab.standins import kernel

Card = dict[str, Any]
MODES = Path("/var/lib/lab-mig")
# Each profile's id, its memory slices, and where it may start.
PROFILES = {
    "1g.5gb": (19, 1, range(7)),
    "1g.10gb": (15, 2, (0, 2, 4, 6)),
    "2g.10gb": (14, 2, (0, 2, 4)),
    "3g.20gb": (9, 4, (0, 4)),
    "4g.20gb": (5, 4, (0,)),
    "7g.40gb": (0, 8, (0,)),
}
MEMORY = {"1g.5gb": 4864, "1g.10gb": 9856, "2g.10gb": 9856, "3g.20gb": 19968, "4g.20gb": 19968, "7g.40gb": 40192}
UNSUPPORTED, NOT_FOUND, IN_USE = 3, 6, 19


def _file(card: Card) -> Path:
    return kernel.PROC_DRIVER / "gpus" / card["slot"] / ".instances"


def described(card: Card) -> Card:
    """Return the card with its `mode` and `instances`."""
    mode = ("Enabled" if (MODES / card["slot"]).exists() else "Disabled") if card.get("mig") else "[N/A]"
    return {**card, "mode": mode, "instances": json.loads(_file(card).read_text()) if _file(card).exists() else []}


def forget(card: Card) -> None:
    """Drop its instances, as a reset does."""
    _file(card).unlink(missing_ok=True)


def devices(card: Card) -> list[dict[str, Any]]:
    """Return the GPU instances that have a compute instance."""
    return [each for each in card.get("instances", []) if each["compute"]]


def _held_by_pods() -> bool:
    for path in Path("/proc").glob("[0-9]*/fd/*"):
        with suppress(OSError):
            if (
                str(path.readlink()).startswith("/dev/nvidia")
                and "kubepods" in (path.parents[1] / "cgroup").read_text()
            ):
                return True
    return False


def set_mode(cards: list[Card], on: bool) -> tuple[int, str]:
    """Like the real program, exit with 0 where the mode is left pending."""
    word, lines = "enable" if on else "disable", []
    for card in cards:
        subject = f"GPU 0000{card['slot']}"
        if not card.get("mig"):
            return UNSUPPORTED, f"Unable to {word} MIG Mode for {subject}: Not Supported"
        if card["instances"] and not on:
            return IN_USE, f"Unable to {word} MIG Mode for {subject}: In use by another client"
        if (card["mode"] == "Enabled") != on and (kernel.has_fault("no-reset") or _held_by_pods()):
            lines.append(f"Warning: MIG mode is in pending {word} state for {subject}:In use by another client")
            continue
        MODES.mkdir(exist_ok=True)
        (MODES / card["slot"]).touch() if on else (MODES / card["slot"]).unlink(missing_ok=True)
        lines.append(f"{word.title()}d MIG Mode for {subject}")
    return 0, "\n".join([*lines, "All done."])


def _create(card: Card, wanted: str, compute: bool) -> tuple[int, str]:
    for entry in wanted.split(","):
        name, __, place = entry.partition(":")
        if name not in PROFILES:
            return 2, f"Unable to create a GPU instance using profile {name}: Invalid Argument"
        span, starts = PROFILES[name][1:]
        taken = {each["start"] + offset for each in card["instances"] for offset in range(PROFILES[each["name"]][1])}
        free = [at for at in starts if place in ("", str(at)) and taken.isdisjoint(range(at, at + span))]
        if not free:
            return 23, f"Unable to create a GPU instance using profile {name}: Insufficient Resources"
        identity = uuid.uuid5(uuid.NAMESPACE_DNS, f"{card['uuid']}.{name}.{free[0]}")
        card["instances"].append({"name": name, "start": free[0], "compute": compute, "uuid": f"MIG-{identity}"})
        _file(card).write_text(json.dumps(card["instances"]))
    return 0, "Successfully created GPU instances"


def _destroy(card: Card, compute: bool) -> tuple[int, str]:
    if not (devices(card) if compute else card["instances"]):
        return NOT_FOUND, f"No {'compute' if compute else 'GPU'} instances found: Not Found"
    if devices(card) and not compute:
        return IN_USE, "Unable to destroy GPU instance: In use by another client"
    _file(card).write_text(json.dumps([{**each, "compute": False} for each in card["instances"] if compute]))
    return 0, "Successfully destroyed instances"


def _names(card: Card) -> set[str]:
    return {str(card["minor"]), card["uuid"].lower(), card["slot"], f"0000{card['slot']}"}


def chosen(cards: list[Card], names: str | None) -> list[Card]:
    """Return the cards that -i names, or none if one of its names fits no card."""
    if not names:
        return cards
    wanted = set(names.lower().split(","))
    found = [card for card in cards if wanted & _names(card)]
    return [] if wanted.difference(*map(_names, found)) else found


def command(cards: list[Card], words: list[str]) -> tuple[int, str]:
    """Answer `nvidia-smi mig`."""
    parser = argparse.ArgumentParser(prog="nvidia-smi mig", allow_abbrev=False)
    for flag in ("-i", "-cgi"):
        parser.add_argument(flag)
    for flag in ("-C", "-lgi", "-dci", "-dgi"):
        parser.add_argument(flag, action="store_true")
    args = parser.parse_args(words)
    if not (cards := [card for card in chosen(cards, args.i) if card["mode"] == "Enabled"]):
        return NOT_FOUND, "No MIG-enabled devices found."
    if args.lgi:
        rows = [
            f"| {card['minor']:>3}  MIG {each['name']:<14}{PROFILES[each['name']][0]:>2} {number:>8} "
            f"{each['start']:>10}:{PROFILES[each['name']][1]}     |"
            for card in cards
            for number, each in enumerate(card["instances"], 1)
        ]
        return (
            (0, "\n".join(["| GPU instances: |", *rows])) if rows else (NOT_FOUND, "No GPU instances found: Not Found")
        )
    return max(_create(card, args.cgi, args.C) if args.cgi else _destroy(card, args.dci) for card in cards)
