"""Judges what the driver and the kernel's log say of each card. docs/reference/health.md has the reasons."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from ...model import cards as card_kinds
from ...model import xid
from ...model.facts import Card, CardHealth, Health, LoggedError
from ...model.health import Finding, Remedy, Severity
from ..common.host import Host

_MANY_REMAPPED_ROWS, _TOO_MANY_RETIRED_PAGES = 512, 63  # as DCGM has them
_BAD_FABRIC = {"Health/Summary": "Unhealthy", "Health/Bandwidth": "Degraded", "Health/Route Unhealthy": "True"}
_RECOVERY = "RecoveryAction"
_SEVERITIES = get_args(Severity)

_Seen = tuple[str, Severity, Remedy, str]  # a finding's code, severity, remedy and evidence


def _recovery(action: str) -> Iterator[_Seen]:
    evidence = f"the driver's recovery action is {action}"
    if "reboot" in action.lower():
        yield _RECOVERY, "fatal", "reboot", evidence
    elif "reset" in action.lower():
        yield _RECOVERY, "fatal", "reset", evidence
    elif action not in ("", "None"):
        yield _RECOVERY, "warning", "inspect", evidence


def _memory(health: CardHealth) -> Iterator[_Seen]:
    if health["remap_failed"]:
        yield "RowRemapFailed", "fatal", "replace", "a row of memory could not be remapped"
    if health["sram_worn"]:
        yield "SramWorn", "fatal", "replace", "its uncorrectable SRAM errors are past NVIDIA's threshold"
    if health["unrepairable"]:
        yield "MemoryUnrepairable", "fatal", "replace", "it has memory that can't be repaired"
    if health["retired_pages"] >= _TOO_MANY_RETIRED_PAGES:
        yield "RetiredPages", "fatal", "replace", f"{health['retired_pages']} pages of memory are retired"
    if count := health["uncorrectable_errors"]:
        yield "UncorrectableEcc", "fatal", "reset", f"{count} uncorrectable ECC error(s) since its last reset"
    if health["remap_pending"]:
        yield "RowRemapPending", "fatal", "reset", "a bad row of memory stays in use until it is remapped"
    if health["repair_pending"]:
        yield "RepairPending", "warning", "reboot", "the repair of a memory channel or a processor is pending"
    if health["retirement_pending"]:
        yield "RetirementPending", "warning", "reset", "a bad page of memory has yet to be retired"
    if health["remapped_rows"] >= _MANY_REMAPPED_ROWS:
        yield "RemappedRows", "warning", "inspect", f"{health['remapped_rows']} rows are remapped"


def _fabric(fabric: Mapping[str, str]) -> Iterator[_Seen]:
    """While the links are trained CUDA does not start, and that is judged with a grace time of its own."""
    state, status = fabric.get("State", "Completed"), fabric.get("Status", "Success")
    if state != "Completed":
        yield "FabricNotReady", "warning", "inspect", f"its place in the NVLink fabric is {state}"
    elif status != "Success":
        yield "FabricFailed", "fatal", "reboot", f"it could not join the NVLink fabric: {status}"
    bad = [f"{key[7:]} is {value}" for key, value in _BAD_FABRIC.items() if fabric.get(key) == value]
    if bad:
        yield "FabricUnhealthy", "fatal", "inspect", f"in the NVLink fabric, {' and '.join(bad)}"


def _links(host: Host, card: Card, readings: Mapping[str, CardHealth]) -> Iterator[_Seen]:
    """Some sound models have links that are always off, so a card is held only to its like on the same host.

    Without a switch, bridges and virtual machines give sound cards different numbers, or none.
    """
    active = readings[card["address"]]["nvlinks"]
    if active is None or card_kinds.listed_as(card["address"], [gpu for gpu in host.gpus if gpu["mig"]]):
        return
    alike = [each["address"] for each in host.cards if each["device"] == card["device"]]
    most = max(readings[address]["nvlinks"] or 0 for address in alike if address in readings)
    evidence = f"{active} of its NVLinks are up, and {most} of a like card's" if most else "none of its NVLinks is up"
    started = host.facts["driver"]["cuda"]
    if host.has_nvswitch and started and started.get("code") == 0 and active < max(most, 1):
        yield "NvlinkDown", "fatal", "reboot", evidence
    elif 0 < active < most:
        yield "NvlinkDown", "warning", "inspect", evidence


def _reported(host: Host, card: Card, readings: Mapping[str, CardHealth], usual_width: int) -> Iterator[_Seen]:
    health = readings[card["address"]]
    yield from _recovery(health["recovery_action"])
    yield from _memory(health)
    yield from _fabric(health["fabric"])
    yield from _links(host, card, readings)
    if slowdowns := health["slowdowns"]:
        code = "PowerBrake" if any("Brake" in each for each in slowdowns) else "Slowdown"
        yield code, "warning", "inspect", f"its clocks are held down by {' and '.join(slowdowns)}"
    if 0 < (width := health["link_width"]) < usual_width:
        yield "NarrowLink", "warning", "inspect", f"its PCIe link is x{width}, and most like cards have x{usual_width}"
    if health["inforom_corrupt"]:
        yield "InforomCorrupt", "warning", "inspect", "its InfoROM is corrupt"


def _logged(event: LoggedError, reported_action: str) -> Iterator[_Seen]:
    if event["kind"] == "Xid" and event["code"] == xid.RECOVERY_CHANGED:
        # The driver's present word counts, where it can be asked for it.
        if not event["stale"] and not reported_action:
            yield from _recovery(event["line"].rpartition("(")[2].rstrip(")"))
        return
    severity, remedy = (xid.of_card if event["kind"] == "Xid" else xid.of_switch)(event["code"], event["fatal"])
    if not event["stale"] or (severity == "fatal" and remedy != "reset"):
        times = f", {event['count']} times" if event["count"] > 1 else ""
        detail = event["line"].partition(f"{event['code']}, ")[2] or event["line"]
        yield f"{event['kind']}{event['code']}", severity, remedy, f"{event['kind']} {event['code']}{times}: {detail}"


def _of_card(host: Host, card: Card, health: Health, usual_width: int) -> list[_Seen]:
    address, needing_reset = card["address"], [gpu for gpu in host.facts["driver"]["smi"]["gpus"] if gpu["needs_reset"]]
    seen = list(_reported(host, card, health["cards"], usual_width)) if address in health["cards"] else []
    action = health["cards"][address]["recovery_action"] if address in health["cards"] else ""
    for event in health["events"]:
        seen += _logged(event, action) if event["address"] == address else ()
    if card_kinds.listed_as(address, needing_reset) and all(code != _RECOVERY for code, *__ in seen):
        seen.append(("NeedsReset", "fatal", "reset", "nvidia-smi says that it needs a reset"))
    # Between a reset and a reboot, the driver knows best.
    ordered = next((remedy for code, severity, remedy, __ in seen if code == _RECOVERY and severity == "fatal"), None)
    return [
        (code, severity, ordered if ordered and severity == "fatal" and remedy in ("reset", "reboot") else remedy, text)
        for code, severity, remedy, text in seen
    ]


def of_host(host: Host, usual_widths: Mapping[str, int] | None = None) -> list[Finding]:
    """The worst are first. `usual_widths` is what the function of that name has found in the fleet."""
    if not host.maker.needs("nvidia_driver"):
        return []
    lost: _Seen = ("FallenOffTheBus", "fatal", "reboot", "it has fallen off the bus")
    seen: list[tuple[str | None, _Seen]] = [(card["address"], lost) for card in host.cards if card["lost"]]
    if health := host.facts["health"]:
        for card in host.cards:
            usual = (usual_widths or {}).get(card["device"], 0)
            seen += [(card["address"], each) for each in _of_card(host, card, health, usual)]
        listed = {card["address"] for card in host.facts["cards"]}
        for event in health["events"]:
            seen += [(None, each) for each in _logged(event, "")] if event["address"] not in listed else []
    found: list[Finding] = [
        {"card": card, "code": code, "severity": severity, "remedy": remedy, "evidence": evidence}
        for card, (code, severity, remedy, evidence) in seen
    ]
    return sorted(found, key=lambda finding: _SEVERITIES.index(finding["severity"]))


def usual_widths(hosts: Iterable[Host]) -> dict[str, int]:
    """Return the commonest PCIe width of each kind of card. Sound ones often run below their own maximum."""
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for host in hosts:
        for card in host.cards:
            if (health := reading(host, card["address"])) and health["link_width"]:
                counts[card["device"]][health["link_width"]] += 1
    return {device: max(each, key=lambda width: (each[width], width)) for device, each in counts.items()}


def reading(host: Host, address: str | None) -> CardHealth | None:
    health = host.facts["health"]
    return health["cards"].get(address or "") if health else None


def serial(host: Host, address: str | None) -> str | None:
    health = reading(host, address)
    return health["serial"] or None if health else None


def unread(host: Host) -> str | None:
    """Say why the absence of findings proves nothing."""
    health = host.facts["health"]
    if not host.class_cards:
        return None
    if not host.maker.needs("nvidia_driver"):
        return f"health is not read for {host.maker.name}'s cards"
    if health is None:
        return "health can't be read until the driver is loaded"
    if health["log_unread"]:
        return f"the kernel's log can't be read: {health['log_unread']}"
    missing = [card["address"] for card in host.cards if card["address"] not in health["cards"]]
    if not missing:
        return None
    return f"health can't be read: {health['unread'] or 'nvidia-smi -q does not list ' + ', '.join(missing)}"
