"""The day-2 playbooks. Each says what it makes of a host's settings, and plans that host."""

from collections.abc import Callable
from dataclasses import dataclass

from ...layers.common.draft import Draft
from ...layers.common.host import Host
from ...layers.common.target import Target
from ...model.plan import FleetPlan, HostPlan, JobName
from ...model.roles import Role
from . import health, maintenance, removal, switch_class, upgrade_cluster, upgrade_driver


@dataclass(frozen=True)
class Job:
    adapt: Callable[[Host, Target], Host]
    layers: tuple[Role, ...]
    fill: Callable[[Draft], None]
    canary: bool = False  # one node goes first, alone
    control_planes_first: bool = False  # each alone, before the canary
    asks: tuple[str, ...] = ()  # what it must know of a host beyond the usual facts
    # What it makes of the cluster before any host is planned. It raises if the run can't be made at all.
    aim: Callable[[list[Host], Target], Target] = lambda hosts, target: target
    reaches_schedulers: bool = False  # also those of the control planes that --limit leaves out
    # What it adds to the run's plan once every host has its own.
    review: Callable[[list[Host], dict[str, HostPlan], Target], FleetPlan] | None = None


ALL: dict[JobName, Job] = {
    "switch_class": Job(switch_class.adapt, switch_class.LAYERS, switch_class.fill, reaches_schedulers=True),
    "upgrade_driver": Job(upgrade_driver.adapt, upgrade_driver.LAYERS, upgrade_driver.fill, canary=True),
    "upgrade_cluster": Job(
        upgrade_cluster.adapt,
        upgrade_cluster.LAYERS,
        upgrade_cluster.fill,
        canary=True,
        control_planes_first=True,
        asks=("upgrade",),
        aim=upgrade_cluster.aim,
        review=upgrade_cluster.review,
    ),
    "maintenance": Job(maintenance.adapt, maintenance.LAYERS, maintenance.fill, canary=True),
    "health": Job(health.adapt, health.LAYERS, health.fill, review=health.review),
    "remove_node": Job(
        removal.adapt, removal.LAYERS, removal.remove_node, asks=("membership",), reaches_schedulers=True
    ),
    "reset": Job(removal.adapt, removal.LAYERS, removal.reset, reaches_schedulers=True),
}
