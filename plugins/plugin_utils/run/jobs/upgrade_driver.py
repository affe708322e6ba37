"""upgrade_driver.yml: the driver's layer alone."""

from dataclasses import replace

from ...layers.common import rdma
from ...layers.common.draft import Draft
from ...layers.common.host import Host
from ...layers.common.target import Target
from ...layers.device_plugin import node_context
from ...layers.nvidia_driver import planner as driver
from ...layers.verify import faults
from ...model.errors import FleetError
from ...model.roles import Role
from .. import rollback
from . import same_class

LAYERS: tuple[Role, ...] = ("nvidia_driver", "verify")


def adapt(host: Host, target: Target) -> Host:
    """RDMA stays as it is too, since it takes more than the driver's layer."""
    return same_class.adapt(host, target).taking({"gpu_rdma": rdma.is_set_up(host)})


def fill(draft: Draft) -> None:
    host, layer = draft.host, draft.nvidia_driver
    if host.node_class is None:
        if host.cards:
            draft.job.notes.append("The host is no node of a class, so it is left alone.")
        return
    if not host.maker.needs("nvidia_driver"):
        draft.job.notes.append(f"The node's cards are {host.maker.name}'s, so it is left alone.")
        return
    same_class.require_node(draft)
    if not host.settings["gpu_driver_version"] or host.settings["gpu_driver_state"] == "absent":
        raise FleetError("No driver is named.", "Set gpu_driver_version, and leave gpu_driver_state unset.")
    if faults.leaves_alone(draft):
        return
    draft.run(draft.nvidia_driver, driver.plan)
    _refuse_misfits(draft)
    same_class.prove(draft, disturbed=bool(layer.steps))
    new = host.settings["gpu_driver_version"]
    draft.record["reason"] = f"getting driver {new}; run upgrade_driver.yml again to finish"
    rollback.prepare(draft)


def _refuse_misfits(draft: Draft) -> None:
    """Refuse a driver with which the node's class can't work. What is amiss under any driver is left to site.yml."""
    node_class, new = draft.host.node_class, draft.nvidia_driver.data.get("version", "")
    if node_class and draft.target and draft.nvidia_driver.has("install"):
        context = node_context.as_deployed(draft.host, node_class, draft.target)[1]
        known = set(map(str, node_class.misfits(context)))
        found = map(str, node_class.misfits(replace(context, driver=new)))
        draft.job.refusals += [text for text in found if text not in known]
