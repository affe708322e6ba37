"""AMD's cards, whole, through ROCm's device plugin."""

from ..config import manifests
from ..errors import FleetError
from . import vendors
from .base import Site, Vendor


def _partitioned(site: Site) -> list[FleetError]:
    return [
        FleetError(
            f"The card at {card['address']} is partitioned as {card['partition']}, and only whole cards are counted.",
            "Set its compute partition to SPX.",
        )
        for card in site.cards
        if card["partition"] not in ("", "SPX")
    ]


CLASS = vendors.node_class(
    "amd",
    Vendor("AMD", "1002", {"amdgpu": "amd.com/gpu"}, "rocm/k8s-device-plugin"),
    {"securityContext": {"privileged": True}, "volumeMounts": manifests.mounts(sys="/sys")},
    [manifests.host_path("sys", "/sys", "Directory")],
    _partitioned,
)
