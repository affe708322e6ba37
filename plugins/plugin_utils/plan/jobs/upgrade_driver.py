"""upgrade_driver.yml: the driver's layer alone, with all that it would take to put the old driver back."""

from ... import marks
from ...errors import FleetError
from ...values import Data, dig
from .. import compatibility, driver
from ..draft import Draft
from ..driver import choice, install, state
from ..model import Disturbs, Host, Layer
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
    old = dig(marks.out_of_service(draft.node), "driver") or state.present(host)
    if draft.steps and old and not compatibility.matches(old, new) and host.settings["driver_rollback"]:
        draft.record["driver"] = old
        _keep_the_way_back(draft, old)


def _going_back(host: Host, old: str) -> Host:
    """What the user said of the new driver's file and modules does not hold for the old one."""
    unset = dict.fromkeys(f"driver_{key}" for key in ("url", "file", "checksum", "module_type"))
    return host.taking({**unset, "driver_version": old})


def _keep_the_way_back(draft: Draft, old: str) -> None:
    host, layer = _going_back(draft.host, old), draft.layers["nvidia_driver"]
    if layer.has("uninstall") or (layer.has("purge") and layer.data["method"] == "runfile"):
        raise FleetError("A driver that came by another method can't be put back.", "Set gpu_driver_rollback=false.")
    kind = host.facts["driver"]["module_type"] if state.present(host) == old else ""
    needs = Layer(data={"kernel": host.facts["system"]["kernel"]})
    install.source(
        host, needs, choice.Choice(old, choice.method_of(host), True, ""), kind or choice.module_type(host, old)[0]
    )
    remedy = f"It is needed to put driver {old} back. Set gpu_driver_rollback=false to do without."
    layer.needs_packages += [
        {**work, "install": dict.fromkeys(work["install"], remedy)} for work in needs.needs_packages
    ]
    for need in needs.needs_files:
        if need.get("dest") not in host.facts["driver"]["staged"]:
            layer.needs_files.append({**need, "variable": f"{need['variable']}. {remedy.rstrip('.')}"})
    draft.job.data["rollback"] = {"version": old, "module_type": kind or None}


def rollback(host: Host, plan: Data) -> Data:
    """Return the plan that puts the old driver back on the host as it is now, after `plan` has failed."""
    way_back, layer = plan["job"]["rollback"], Layer()
    host = _going_back(host, way_back["version"]).taking({"driver_module_type": way_back["module_type"]})
    driver.plan(host, layer)
    if layer.refusals or any(step.disturbs == Disturbs.REBOOT for step in layer.steps):
        raise FleetError(
            f"Driver {way_back['version']} can't be put back. {' '.join(layer.refusals) or 'It takes a reboot.'}"
        )
    holders = {holder["pod"] for holder in host.facts["driver"]["holders"] if layer.has("install")} - {""}
    return {
        **plan,
        "nvidia_driver": {**layer.data, "steps": [step.action for step in layer.steps]},
        "node_class": {"steps": ["layout"] * bool(host.node_class and host.node_class.layout) + ["unpark"]},
        "service": {**plan["service"], "park": layer.has("install"), "holders": sorted(holders)},
    }
