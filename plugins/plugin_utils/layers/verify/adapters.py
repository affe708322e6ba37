"""Holds a node that offers RDMA to its adapters being fit for that."""

from collections.abc import Mapping

from ...classes.rdma import RESOURCE
from ...kube import marks
from ...model.errors import FleetError
from ..common import rdma
from ..common.draft import Draft
from ..common.host import Host

FIX = (
    "Check the cables, the switch, its subnet manager and dmesg, and run site.yml. To go on without RDMA, give that "
    "gpu_rdma=false, and for a node in maintenance gpu_maintenance=out too."
)


def fault(host: Host, further_resources: Mapping[str, int]) -> str:
    return rdma.fault(host) if RESOURCE in further_resources else ""


def verbs(host: Host, further_resources: Mapping[str, int]) -> list[str]:
    """Name the devices that a pod must get."""
    return [name for each in rdma.usable(host) for name in each["verbs"]] if RESOURCE in further_resources else []


def require_set_up(draft: Draft, further_resources: Mapping[str, int]) -> None:
    """For a run that is to start the plugin, and leaves the host as it is."""
    planned = draft.nvidia_driver.has("rdma") or draft.nvidia_driver.refusals
    if RESOURCE in further_resources and not (planned or rdma.is_set_up(draft.host)):
        raise FleetError(
            "The node is to offer RDMA, but its host has not been made ready for that.",
            "Run site.yml with gpu_rdma=true, or set gpu_rdma=false.",
        )


def refuse_futile_proof(draft: Draft) -> None:
    """Do not close a node that serves for a proof that can't pass. A reboot may bring a link back."""
    node, verify = draft.node, draft.verify
    serves = node is not None and draft.host.joined and not (marks.is_unproven(node) or marks.out_of_service(node))
    is_proven = verify.has("prove") and RESOURCE in verify.data.get("further_resources", {})
    reboots = draft.job.has("reboot") or draft.nvidia_driver.has("reboot")
    if serves and is_proven and not reboots and (found := rdma.dead_links(draft.host)):
        verify.refuse(f"The node would not pass its proof, as {found}.", FIX)
