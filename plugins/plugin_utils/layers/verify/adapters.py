"""Holds a node that offers RDMA to its adapters being fit for that."""

from collections.abc import Mapping

from ...classes.rdma import RESOURCE
from ...model.errors import FleetError
from ..common import rdma
from ..common.draft import Draft
from ..common.host import Host

FIX = "Check the cables, the switch and its subnet manager, and dmesg. To go on without RDMA, set gpu_rdma=false."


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
