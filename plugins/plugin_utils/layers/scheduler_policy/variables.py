"""Cleans those of the role's variables that their type and the ending of their name do not describe."""

from ...model.cleaners import Check
from ...model.errors import FleetError
from ...model.settings import SettingName
from ...model.values import Data, dig


def _extenders(entries: list[Data]) -> list[Data]:
    for entry in entries:
        managed = entry.get("managedResources")
        if not isinstance(managed, list) or not managed or not all(dig(each, "name") for each in managed):
            raise FleetError(
                "has an entry with no managedResources, whose outage would block every pod.",
                "Give it managedResources: [{name: RESOURCE}].",
            )
    return entries


CHECKS: dict[SettingName, Check] = {
    "gpu_scheduler_extenders": _extenders,
}
