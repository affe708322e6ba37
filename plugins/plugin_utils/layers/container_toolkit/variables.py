"""Cleans those of the role's variables that their type and the ending of their name do not describe."""

from ...model.cleaners import Check, version
from ...model.settings import SettingName

CHECKS: dict[SettingName, Check] = {
    "gpu_toolkit_version": version(r"(\d+\.\d+\.\d+)(?:-1)?", "1.20.0"),
}
