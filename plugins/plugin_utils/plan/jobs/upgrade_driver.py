"""upgrade_driver.yml: the driver's layer alone."""

from ...errors import FleetError
from .. import driver, rollback
from ..draft import Draft
from . import as_it_is

LAYERS = ("nvidia_driver", "verify")

adapt = as_it_is.adapt


def fill(draft: Draft) -> None:
    host, layer = draft.host, draft.layers["nvidia_driver"]
    if host.node_class is None:
        if host.cards:
            draft.job.notes.append("The host is no node of a class, so it is left alone.")
        return
    if host.vendor:
        draft.job.notes.append(f"The node's cards are {host.vendor.name}'s, so it is left alone.")
        return
    as_it_is.require_node(draft)
    if not host.settings["driver_version"] or host.settings["driver_state"] == "absent":
        raise FleetError("No driver is named.", "Set gpu_driver_version, and leave gpu_driver_state unset.")
    draft.run("nvidia_driver", driver.plan)
    as_it_is.prove(draft, disturbed=bool(layer.steps))
    new = host.settings["driver_version"]
    draft.record["reason"] = f"getting driver {new}; run upgrade_driver.yml again to finish"
    rollback.prepare(draft)
