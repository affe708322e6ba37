"""Splits the cards as the node's class wants them, or makes them whole again, going by how they are now.

nvidia-smi exits with 0 when it leaves the mode pending, so the host is read again afterwards.
"""

from ...model.errors import FleetError
from ...model.work import Command
from ..common.session import Session
from . import layout


def split(session: Session) -> bool:
    if not (commands := layout.changes(session.host_now())):
        return False
    failure, host = _run(session, commands), session.host_now()
    if failure or layout.changes(host):
        raise layout.not_taken(failure, not all(gpu["mig"] for gpu in host.gpus))
    return True


def undo(session: Session, node_class: str) -> None:
    """The unit goes first, so that a reboot helps, and the record last, so that the next run resumes."""
    session.module("internal_clean", work={"paths": list(layout.AT_BOOT)})
    failure, host = _run(session, layout.undo(session.host_now(), node_class)), session.host_now()
    if failure or layout.is_split(host):
        raise layout.not_taken(failure, layout.is_split(host) and not any(gpu.get("instances") for gpu in host.gpus))
    session.module("internal_clean", work={"paths": [layout.RECORD]})


def _run(session: Session, commands: list[Command]) -> str:
    """Return why they failed, if they did."""
    try:
        session.module("internal_clean", work={"commands": commands})
    except FleetError as error:
        return str(error)
    return ""
