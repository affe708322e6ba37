"""Asks a control plane's own etcd and API server, of which a Ready Node says nothing."""

from ...model.errors import FleetError
from ..common.session import Session


def await_working(session: Session) -> None:
    timeout = session.settings["gpu_proof_timeout"]
    if problem := session.module("internal_control_plane", step="await", timeout=timeout)["problem"]:
        # A kubelet that has reached no API server since it started does not replace a static pod.
        raise FleetError(
            f"The control plane does not work on this host: {problem}.",
            "See its logs in /var/log/pods, mend it, restart kubelet and run again; gpu_proof_timeout sets the wait.",
        )


def require_spare(session: Session) -> None:
    if session.module("internal_control_plane", step="quorum")["needed"]:
        raise FleetError(
            f"Another member of etcd is down, so a reboot of {session.subject} would cost etcd its quorum.",
            "Bring that back first, or leave the control planes out with --limit.",
        )
