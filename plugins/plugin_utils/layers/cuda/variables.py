"""Cleans those of the role's variables that their type and the ending of their name do not describe."""

from ...model.cleaners import Check, checksum, url_or_path, version
from ...model.errors import FleetError
from ...model.settings import SettingName
from ..common.cuda_releases import minor

_cuda_release = version(r"(\d{1,2}\.\d+(?:\.\d+)?)", "12.4", whole_fraction=1)


def _cuda_toolkits(values: list[str]) -> list[str]:
    releases = list(dict.fromkeys(map(_cuda_release, values)))
    if len(set(map(minor, releases))) < len(releases):
        raise FleetError("has two patches of one release, which would share a folder.", "Keep one of them.")
    return releases


def _by_cuda_release(check: Check) -> Check:
    return lambda table: {minor(_cuda_release(release)): check(value) for release, value in table.items()}


CHECKS: dict[SettingName, Check] = {
    "gpu_cuda_toolkits": _cuda_toolkits,
    "gpu_cuda_default": _cuda_release,
    "gpu_cuda_version": _cuda_release,
    "gpu_cuda_installers": _by_cuda_release(url_or_path),
    "gpu_cuda_checksums": _by_cuda_release(checksum),
}
