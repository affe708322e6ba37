"""maintenance.yml: takes a node out of service until further notice, or brings it back."""

from ...layers.common.draft import Draft
from ...model.errors import FleetError
from ...model.layer import Disturbs
from ...model.roles import Role
from . import same_class

LAYERS: tuple[Role, ...] = ("verify",)

adapt = same_class.adapt


def fill(draft: Draft) -> None:
    settings, job = draft.host.settings, draft.job
    if not settings["gpu_maintenance"]:
        raise FleetError("gpu_maintenance is not set.", "Set it to out or back.")
    same_class.require_node(draft)
    if settings["gpu_maintenance"] == "out":
        draft.record = {"reason": f"maintenance: {settings['gpu_maintenance_reason']}", "maintenance": True}
        job.add("keep_drained", "keep the node out of service, for maintenance", Disturbs.PODS)
    if settings["gpu_maintenance_reboot"]:
        reboot(draft)
    if settings["gpu_maintenance"] == "back":
        job.data["ends_maintenance"] = True
        draft.record["reason"] = "being brought back; run maintenance.yml again to finish"
        same_class.prove(draft, disturbed=job.has("reboot"))


def reboot(draft: Draft) -> None:
    host, driver = draft.host, draft.host.facts["driver"]
    kernel, version = driver["next_boot"], driver["library"]
    if host.cards and version and driver["kernels"][kernel]["module"] != version:
        raise FleetError(
            f"The next boot is into kernel {kernel}, which has no module of driver {version}.",
            f"Install that kernel's headers and run dkms autoinstall -k {kernel}, or boot another kernel by default.",
        )
    draft.job.add("reboot", f"reboot into kernel {kernel}", Disturbs.REBOOT)
