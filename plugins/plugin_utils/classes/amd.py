"""AMD's cards, whole, through ROCm's device plugin."""

from ..kube import manifests
from ..model.errors import FleetError
from . import vendors
from .base import NodeContext


def _partitioned(context: NodeContext) -> list[FleetError]:
    return [
        FleetError(
            f"The card at {card['address']} is partitioned as {card['partition']}, and only whole cards are counted.",
            "Set its compute partition to SPX.",
        )
        for card in context.cards
        if card["partition"] not in ("", "SPX")
    ]


CLASS = vendors.node_class(
    "amd",
    vendors.KernelDriven("AMD", "rocm/k8s-device-plugin", pci_id="1002", by_driver={"amdgpu": "amd.com/gpu"}),
    "gpu_amd_plugin_image",
    {"securityContext": {"privileged": True}, "volumeMounts": manifests.mounts(sys="/sys")},
    [manifests.host_path("sys", "/sys", "Directory")],
    _partitioned,
)
