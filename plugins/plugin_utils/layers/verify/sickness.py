"""Sums up a host's fatal findings: what is to be done, and whether repairs have been tried in vain."""

from dataclasses import dataclass
from typing import get_args

from ...kube import marks, quarantine
from ...model import cards as card_kinds
from ...model.errors import FleetError
from ...model.health import Finding, Remedy
from ...model.roles import Quarantine
from ...model.values import Data
from ..common.host import Host
from . import findings

MOST_REPAIRS = 2
REPAIR_RUN = "health.yml with gpu_health_action=repair"

_REMEDIES = get_args(Remedy)


@dataclass(frozen=True)
class Sickness:
    host: Host
    node: Data | None
    fatal: list[Finding]
    fix: str = ""  # for a fault that is the host's own, and no card's

    @property
    def cards(self) -> list[str]:
        """A finding of the whole host is under an empty address."""
        return sorted({finding["card"] or "" for finding in self.fatal})

    @property
    def repairs(self) -> list[Data]:
        done = quarantine.repairs(self.node)
        return [each for each in done if "" in self.cards or {"", *self.cards} & set(each["cards"])]

    @property
    def is_beyond_repair(self) -> bool:
        return len(self.repairs) >= MOST_REPAIRS

    @property
    def _worst(self) -> Finding:
        return max(self.fatal, key=lambda finding: _REMEDIES.index(finding["remedy"]))

    @property
    def remedy(self) -> Remedy:
        remedy = self._worst["remedy"]
        hopeless = self.is_beyond_repair or not self.host.class_cards  # with no card, no proof can be planned
        return "inspect" if hopeless and remedy != "replace" else remedy

    @property
    def summary(self) -> str:
        by_card: dict[str | None, list[str]] = {}
        for finding in self.fatal:
            by_card.setdefault(finding["card"], []).append(finding["evidence"].rstrip("."))
        return "; ".join(
            f"the card at {card} is sick ({'; '.join(texts)})" if card else "; ".join(texts)
            for card, texts in by_card.items()
        )

    @property
    def quarantine(self) -> Quarantine:
        named = sorted({f"{finding['card'] or 'host'} {finding['code']}" for finding in self.fatal})
        return {"reason": self._worst["code"], "message": self.summary, "findings": named}

    def advice(self) -> str:
        is_ours = bool(marks.class_of(self.node))
        if self.remedy in ("reset", "reboot"):
            return f"Run {REPAIR_RUN}, which will {self.remedy} it." if is_ours else "Reboot the host."
        afterwards = f" Afterwards, run {REPAIR_RUN} to open the node." * is_ours
        if self.fix and not self.is_beyond_repair:
            return self.fix
        vain = f"{len(self.repairs)} repairs were in vain. " * self.is_beyond_repair
        what = "Replace the card." if self.remedy == "replace" else "Have the host and its cards inspected."
        return "\n".join([f"{vain}{what}{afterwards}", *self._for_the_vendor()])

    def _for_the_vendor(self) -> list[str]:
        facts = self.host.facts
        system = f"driver {facts['driver']['loaded'] or 'none'}, kernel {facts['system']['kernel']}"
        lines = [f"Host: {self.host.node_name}, {facts['system']['name']}, {system}"]
        for address in self.cards:
            lines += [
                f"Card: {self._identity(card['address'])}" for card in self.host.cards if card["address"] == address
            ]
            lines += [f"  {each['evidence']}" for each in self.fatal if (each["card"] or "") == address]
        lines += [f"Tried: {each['remedy']} at {each['time']}" for each in self.repairs]
        return ["For the vendor, with the output of nvidia-bug-report.sh:", *(f"  {line}" for line in lines)]

    def _identity(self, address: str) -> str:
        gpu, health = card_kinds.listed_as(address, self.host.gpus), findings.reading(self.host, address)
        model = next(card["model"] for card in self.host.cards if card["address"] == address)
        known = {"serial": health["serial"], "UUID": health["uuid"], "VBIOS": health["vbios"]} if health else {}
        details = [f"{name} {value}" for name, value in known.items() if value]
        return ", ".join([f"{gpu['name'] if gpu else model} at {address}", *details])

    def error(self) -> FleetError:
        return FleetError(f"The host can't serve: {self.summary}.", self.advice())


def of_cards(host: Host, node: Data | None) -> Sickness | None:
    fatal = [finding for finding in findings.of_host(host) if finding["severity"] == "fatal"]
    return Sickness(host, node, fatal) if fatal else None


def of_burn_in(host: Host, node: Data | None) -> Sickness | None:
    """Only health.yml counts it, since any playbook may try the burn-in again."""
    if not (failed := quarantine.failed_burn_in(node)):
        return None
    evidence = f"its last burn-in failed: {failed['failure']}"
    return Sickness(
        host,
        node,
        [{"card": None, "code": "BurnInFailed", "severity": "fatal", "remedy": "reset", "evidence": evidence}],
    )


def still_unknown(host: Host, node: Data | None) -> FleetError | None:
    """A node in quarantine is not well just because its cards can't be read. One with no driver is judged later."""
    unread = (
        quarantine.findings(node)
        and host.facts["health"]
        and host.maker.needs("nvidia_driver")
        and findings.unread(host)
    )
    return FleetError(f"The node stays in quarantine, as {unread}.", "Mend that first.") if unread else None
