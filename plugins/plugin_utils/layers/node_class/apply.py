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
    _run(session, commands)
    if layout.changes(session.host_now()):
        raise layout.pending("")
    return True


def undo(session: Session, node_class: str) -> None:
    """The unit goes first, so that a reboot helps, and the record last, so that the next run resumes."""
    session.module("internal_clean", work={"paths": list(layout.AT_BOOT)})
    _run(session, layout.undo(session.host_now(), node_class))
    if layout.is_split(session.host_now()):
        raise layout.pending("")
    session.module("internal_clean", work={"paths": [layout.RECORD]})


def _run(session: Session, commands: list[Command]) -> None:
    try:
        session.module("internal_clean", work={"commands": commands})
    except FleetError as error:
        raise layout.pending(str(error)) from None
