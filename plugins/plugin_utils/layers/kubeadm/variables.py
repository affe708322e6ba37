"""Cleans those of the role's variables that their type and the ending of their name do not describe."""

import re
from typing import Any

from ...model.cleaners import Check, version
from ...model.errors import FleetError
from ...model.settings import SettingName
from ...model.values import public_url


def _endpoint(value: Any) -> str:
    if not re.fullmatch(r"([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?", str(value), re.ASCII | re.I):
        raise FleetError(f"is {public_url(str(value))!r}.", "Give HOST or HOST:PORT, with no https://.")
    return str(value).lower()


CHECKS: dict[SettingName, Check] = {
    "gpu_kubeadm_version": version(r"(1\.\d+\.\d+)(?:-[\d.]+)?", "1.34.3"),
    "gpu_kubeadm_control_plane_endpoint": _endpoint,
}
