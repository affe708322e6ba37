"""Judges a host, read again after the toolkit was installed, against the plan."""

from ...model.errors import FleetError
from ..common.host import Host
from . import planner as toolkit


def toolkit_works(host: Host, version: str) -> None:
    if not host.facts["toolkit"]["runtime"]:
        raise FleetError(
            f"Toolkit {version} is installed, but nvidia-container-runtime is not on PATH.", "Reinstall its packages."
        )
    found = toolkit.working_version(host)
    if found != version:
        answer = f"says {found}" if found else "fails"
        raise FleetError(
            f"Toolkit {version} is installed, but nvidia-container-cli --version {answer}.",
            "Reinstall its packages, or remove another copy of it from PATH.",
        )
