"""How long a control plane's certificates last, and whose job it is to look after its cluster."""

from datetime import datetime, timezone

from ...kube import certificates
from ...model.errors import FleetError
from ...model.values import Data, dig
from ..common.host import Host

DUE_DAYS = 30
_RENEW = "Run renew_certificates.yml."


def managing_tool(host: Host, node: Data | None = None) -> str:
    """Name the tool that would undo, or be broken by, a change that we make to the cluster itself."""
    kubelet = host.facts["kubelet"]
    by_sign = {
        "kubespray": kubelet["kubespray"],
        "RKE2": kubelet["distribution"] == "rke2",
        "k3s": kubelet["distribution"] == "k3s",
        "k0s": "k0s" in host.facts["runtime"]["sockets"],
        "Cluster API": dig(node, "metadata", "annotations", "cluster.x-k8s.io/machine"),
        "a tool other than kubeadm": host.joined and not kubelet["versions"]["kubeadm"],
    }
    return next((name for name, sign in by_sign.items() if sign), "")


def require_ours(host: Host, node: Data | None = None) -> None:
    if tool := managing_tool(host, node):
        raise FleetError(f"This cluster is managed by {tool}.", "Use that for this job.")


def _first_to_end(pems: dict[str, str]) -> tuple[int, str] | None:
    """Return its whole days left, which are negative once it has ended, and its file."""
    now, days = datetime.now(timezone.utc), []
    for path, pem in pems.items():
        try:
            days.append(((certificates.expiry(pem) - now).days, path))
        except FleetError:
            days.append((-1, f"{path} (damaged)"))
    return min(days, default=None)


def days_left(host: Host) -> int | None:
    found = host.facts["control_plane"]
    first = _first_to_end({**found["certificates"], **found["authorities"]}) if found else None
    return first[0] if first else None


def due(host: Host) -> list[str]:
    """Say what must be done soon, or the cluster stops."""
    if not (found := host.facts["control_plane"]):
        return []
    renew = f"Renew them with {tool}." if (tool := managing_tool(host)) else _RENEW
    texts = []
    for pems, remedy in ((found["certificates"], renew), (found["authorities"], "kubeadm does not renew a CA.")):
        if (first := _first_to_end(pems)) and first[0] <= DUE_DAYS:
            when = "has expired" if first[0] < 0 else f"expires in {first[0]} day(s)"
            texts.append(f"The certificate {first[1]} {when}. {remedy}")
    if found["awaits_restart"] and not tool:
        texts.append(f"The control plane still runs on the certificates that it had before their renewal. {_RENEW}")
    return texts
