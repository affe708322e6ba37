"""Cleans those of the role's variables that their type and the ending of their name do not describe."""

import re

from ...model.cleaners import Check, checksum, host_path, version, words
from ...model.errors import FleetError
from ...model.settings import SettingName

_driver_version = version(r"(\d{3}\.\d{2,3}(?:\.\d{2})?)", "580.178.04", whole_fraction=3)


def _pci_addresses(values: list[str]) -> list[str]:
    """lspci leaves the domain out, and nvidia-smi writes it with eight digits."""
    found = []
    for value in values:
        match = re.fullmatch(r"(?:(?:0000)?([0-9a-f]{4}):)?([0-9a-f]{2}:[0-9a-f]{2}\.[0-7])", value.strip().lower())
        if not match:
            raise FleetError(f"has {value!r}, which is no PCI address.", 'Write it in quotes, like "0000:3b:00.0".')
        found.append(f"{match[1] or '0000'}:{match[2]}")
    return found


CHECKS: dict[SettingName, Check] = {
    "gpu_driver_version": _driver_version,
    "gpu_driver_checksums": lambda table: {_driver_version(key): checksum(value) for key, value in table.items()},
    "gpu_driver_stop_services": words(r"\w[\w.@:-]*", "unit's name"),
    "gpu_driver_packages": words(r"[a-zA-Z0-9][\w.+-]*(?<!-)(=[\w.+~*-]+)?", "package name"),
    "gpu_driver_signing_key": host_path,
    "gpu_driver_signing_certificate": host_path,
    "gpu_ignore_cards": _pci_addresses,
}
