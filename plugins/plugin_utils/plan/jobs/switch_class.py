"""switch_class.yml: what site.yml does for another gpu_class, but for the driver, CUDA and the cluster's membership."""

from ...errors import FleetError
from .. import host as host_planner
from .. import rollback, scheduler
from ..draft import Draft
from ..model import Host
from ..target import Target
from . import as_it_is

LAYERS = ("container_toolkit", "container_runtime", "scheduler_policy", "device_plugin", "node_class", "verify")


def adapt(host: Host, target: Target) -> Host:
    if host.control_plane and not host.node_class and not host.cards:
        return host
    return host.taking(
        {"class": host.settings["new_class"], "listed_class": host.settings["class"], "allow_drain": True}
    )


def fill(draft: Draft) -> None:
    settings = draft.host.settings
    if "listed_class" not in settings:
        draft.job.notes.append("This control plane has no card, so it gets no class.")
        draft.run("scheduler_policy", scheduler.plan, draft.target)
        return
    if not settings["class"]:
        raise FleetError("gpu_new_class is not set.", "Name the class to switch to, as in -e gpu_new_class=mps.")
    as_it_is.require_node(draft)
    if not draft.host.vendor and not (draft.host.cards and draft.host.gpus):
        raise FleetError("No card answers on this host.", "Run status.yml to see why, or site.yml to set it up.")
    host_planner.fill(draft)
    rollback.prepare(draft)
    if settings["listed_class"] != settings["class"]:
        draft.job.data["reminder"] = (
            f"The inventory still has gpu_class={settings['listed_class'] or ''}. Change it to {settings['class']}, or "
            "site.yml will want to switch back."
        )
