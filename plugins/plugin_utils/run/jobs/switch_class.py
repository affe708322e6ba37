"""switch_class.yml: what site.yml does for another gpu_class, but for the driver, CUDA and the cluster's membership."""

from dataclasses import replace

from ...layers.common.draft import Draft
from ...layers.common.host import Host
from ...layers.common.target import Target
from ...layers.scheduler_policy import planner as scheduler
from ...model.errors import FleetError
from ...model.roles import Role
from .. import host_planner, rollback
from . import same_class

LAYERS: tuple[Role, ...] = (
    "container_toolkit",
    "container_runtime",
    "scheduler_policy",
    "device_plugin",
    "node_class",
    "verify",
)


def adapt(host: Host, target: Target) -> Host:
    if host.control_plane and not host.node_class and not host.cards:
        return host
    switched = host.taking({"gpu_class": host.settings["gpu_new_class"], "gpu_allow_drain": True})
    return replace(switched, inventory_class=host.settings["gpu_class"])


def fill(draft: Draft) -> None:
    settings = draft.host.settings
    if "gpu_class" not in draft.host.taken:
        draft.job.notes.append("This control plane has no card, so it gets no class.")
        draft.run(draft.scheduler_policy, scheduler.plan, draft.target)
        return
    if not settings["gpu_class"]:
        raise FleetError("gpu_new_class is not set.", "Name the class to switch to, as in -e gpu_new_class=mps.")
    same_class.require_node(draft)
    if draft.host.maker.needs("nvidia_driver") and not (draft.host.cards and draft.host.gpus):
        raise FleetError("No card answers on this host.", "Run status.yml to see why, or site.yml to set it up.")
    host_planner.fill(draft)
    rollback.prepare(draft)
    if (listed := draft.host.inventory_class) != settings["gpu_class"]:
        draft.job.data["reminder"] = (
            f"The inventory still has gpu_class={listed or ''}. Change it to {settings['gpu_class']}, or "
            "site.yml will want to switch back."
        )
