"""The one family of errors that is written for the operator."""


class FleetError(Exception):
    """What was found and why it matters, then the way out."""

    def __init__(self, found: str, remedy: str = "") -> None:
        super().__init__(f"{found}\n{remedy}" if remedy else found)


class AwaitsRebootError(FleetError):
    """A change that a reboot completes. A rollback would undo it, and open a node that is about to be rebooted."""
