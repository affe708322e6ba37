"""The hosts that hosts.yml declares."""

import ipaddress
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from lab import layout
from lab.system import LabError

FAULTS = {"audio-function", "swap", "nouveau", "nouveau-busy", "nova", "no-dkms", "secure-boot", "display", "no-reset"}
FAULTS |= {"no-drm", "hmm", "wrong-result", "needs-reset"}
# Each system, and its kernel.
SYSTEMS = {"debian": layout.KERNEL, "rocky": layout.EL_KERNEL, "python36": layout.OLD_KERNEL}


@dataclass(frozen=True)
class Host:
    """One server."""

    name: str
    address: str
    hostname: str
    system: str
    kernel: str
    cards: list[dict[str, Any]]
    switches: list[str]
    faults: list[str]
    weight: int = 1
    others: list[dict[str, str]] = field(default_factory=list)
    adapters: list[str] = field(default_factory=list)


def _numbered(name: str, entry: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """An entry with a count stands for that many hosts, at consecutive addresses."""
    if "count" not in entry:
        return [(name, entry)]
    first = ipaddress.ip_address(entry["address"])
    return [(f"{name}{index + 1:02}", {**entry, "address": str(first + index)}) for index in range(entry["count"])]


def declared(path: Path = layout.SOURCE / "hosts.yml") -> dict[str, Host]:
    """Read every host, giving each card a slot and a UUID that stay the same between runs."""
    data = yaml.safe_load(path.read_text())
    hosts = {}
    for name, entry in (each for pair in data["hosts"].items() for each in _numbered(*pair)):
        models, faults = entry.get("cards", []), entry.get("faults", [])
        system = entry.get("system", "debian")
        unknown = (set(models) - set(data["cards"])) | (set(faults) - FAULTS) | ({system} - set(SYSTEMS))
        unknown |= set(entry.get("others", [])) - set(data.get("others", {}))
        if unknown:
            raise LabError(f"{path}: {name} has an unknown card, fault or system: {', '.join(sorted(unknown))}")
        cards = [
            {
                **data["cards"][model],
                "minor": minor,
                "slot": f"0000:{0x3B + minor:02x}:00.0",
                "uuid": f"GPU-{uuid.uuid5(uuid.NAMESPACE_DNS, f'{minor}.{name}.lab.test')}",
            }
            for minor, model in enumerate(models)
        ]
        switches = [f"0000:{0xC4 + number:02x}:00.0" for number in range(entry.get("switches", 0))]
        kernel = entry.get("kernel", SYSTEMS[system])
        hostname, weight = entry.get("hostname", name), entry.get("weight", 1)
        others = [data["others"][model] for model in entry.get("others", [])]
        adapters = [f"0000:{0x5E + number:02x}:00.0" for number in range(entry.get("adapters", 0))]
        hosts[name] = Host(
            name, entry["address"], hostname, system, kernel, cards, switches, faults, weight, others, adapters
        )
    return hosts


def select(names: list[str]) -> list[Host]:
    """Return the named hosts, each once."""
    hosts = declared()
    unknown = [name for name in names if name not in hosts]
    if unknown:
        raise LabError(f"no such host: {', '.join(unknown)}. lab/hosts.yml has {', '.join(hosts)}.")
    return [hosts[name] for name in dict.fromkeys(names)]
