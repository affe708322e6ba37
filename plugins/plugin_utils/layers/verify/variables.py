"""Cleans those of the role's variables that their type and the ending of their name do not describe."""

from ...model.cleaners import Check, positive
from ...model.settings import SettingName

CHECKS: dict[SettingName, Check] = {
    "gpu_expected_cards": positive,
}
