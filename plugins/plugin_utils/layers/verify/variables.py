"""Cleans those of the role's variables that their type and the ending of their name do not describe."""

from ...model.cleaners import Check, between, positive
from ...model.settings import SettingName

CHECKS: dict[SettingName, Check] = {
    "gpu_expected_cards": positive,
    "gpu_burn_in_seconds": between(0, 86400),
    "gpu_health_max_sick_percent": between(0, 100),
}
