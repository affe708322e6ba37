"""Cleans those of the role's variables that their type and the ending of their name do not describe."""

from ...model.cleaners import Check, positive, url, words
from ...model.settings import SettingName

CHECKS: dict[SettingName, Check] = {
    "gpu_max_unavailable": positive,
    "gpu_http_proxy": url,
    "gpu_no_proxy": words(r"[\w.:/*\[\]-]+", "host, domain or range"),
}
