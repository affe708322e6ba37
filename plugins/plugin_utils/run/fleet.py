"""Plans a whole run: every host, what no single host can see, and the order of the work."""

from collections.abc import Sequence
from dataclasses import replace

from .. import classes
from ..classes import workloads
from ..kube import manifests
from ..layers.common.draft import HOST_LAYERS, LAYERS, Draft, idle
from ..layers.common.host import Host
from ..layers.common.target import Target
from ..layers.device_plugin import companions
from ..layers.nvidia_driver import prebuild
from ..layers.preflight import availability, conflicts
from ..layers.scheduler_policy import extenders
from ..layers.scheduler_policy import planner as scheduler
from ..model.errors import FleetError
from ..model.plan import FleetPlan, HostPlan, JobName
from ..model.roles import Role
from ..report.plan import labelled
from . import host_planner, jobs, order, some_roles
from .jobs import removal
from .jobs import renewal as renewing


def plan(
    hosts: list[Host],
    layers: list[Role],
    target: Target | None,
    other_control_planes: Sequence[Host] = (),
    job_name: JobName = "",
    tagged: Sequence[Role] = (),
) -> FleetPlan:
    """`other_control_planes` are those that the run is not for. They take part only if it needs their schedulers.

    `tagged` has the roles that the run's tags choose, if they leave any out.
    """
    job, refusals = jobs.ALL.get(job_name), []
    if hosts and tuple(layers) == HOST_LAYERS:
        hosts = [host for host in hosts if (host.cards or host.node_class) and host.maker.needs("nvidia_driver")]
        if not hosts:
            refusals = [str(FleetError("No host of this run has an NVIDIA card.", "Check the inventory and --limit."))]
    if job:
        hosts = [job.adapt(host, target) for host in hosts] if target else []
    if job and target and hosts:
        try:
            target = job.aim(hosts, target)
        except FleetError as error:
            return {**_in_turn({host.name: idle(host.name) for host in hosts}, []), "refusals": [str(error)]}
    scheduling = job.reaches_schedulers if job else "scheduler_policy" in (tagged or layers)
    if target and scheduling:
        target = replace(
            target, removed_classes=sorted({name for host in hosts for name in host.settings["gpu_remove_classes"]})
        )
        target = replace(target, extender_classes=extenders.needed(hosts, target))
        hosts, other_control_planes = (
            _without_extenders(hosts, target),
            _without_extenders(other_control_planes, target),
        )
    plans = {
        host.name: some_roles.plan(host, layers, tagged, target) if tagged else _plan_host(host, layers, target, job)
        for host in hosts
    }
    if target:
        refusals = conflicts.refusals(hosts, plans, target)
    helping: list[Host] = []
    if target and scheduling:
        concerned = [host.node_class.name for host in hosts if host.node_class] + target.removed_classes
        helping = list(other_control_planes) if extenders.of_classes(concerned) else []
        plans |= {host.name: host_planner.plan(host, ["scheduler_policy"], target) for host in helping}
        refusals += [labelled(h.name, text) for h in helping if h.outside for text in plans[h.name]["refusals"]]
        refusals += scheduler.refusals([*hosts, *helping], plans, target, "device_plugin" in (tagged or layers))
    availability.fetch_each_file_once(plans, {host.name for host in hosts if host.settings["gpu_share_downloads"]})
    prebuild.assign(hosts, plans)
    stages, crowded = order.stages(hosts, plans, target, job)
    schedulers = [name for name, each in plans.items() if each["scheduler_policy"]["steps"]]
    outside = {host.name for host in helping if host.outside}
    shared = {
        manifests.path_of(item): item for each in plans.values() for item in each["device_plugin"].get("extender", [])
    }
    tidies = scheduling and tuple(layers) == LAYERS and not tagged
    reviewed = job.review(hosts, plans, target) if job and job.review and hosts and target else FleetPlan()
    return {
        **stages,
        **reviewed,
        "hosts": plans,
        "refusals": refusals + crowded + reviewed.get("refusals", []),
        "schedulers": schedulers,
        # The host of the run that acts for each.
        "agents": {name: hosts[0].name if name in outside else name for name in schedulers},
        "extenders": list(shared.values()),
        "destroys": False,
        "has_cluster": bool(target and target.snapshot) or any("init" in p["kubeadm"]["steps"] for p in plans.values()),
        "removed_classes": _deployed(target) if target else [],
        "unused_companions": companions.unused_after(plans.values(), target.cluster) if target and tidies else [],
    }


def destruction(hosts: list[Host], target: Target | None, inventory: list[str]) -> FleetPlan:
    """Plan resetting a whole cluster, which an earlier run may have left too far gone to answer."""
    job = jobs.ALL["reset"]
    hosts = [removal.confirmed(host) for host in hosts]
    plans = {host.name: _plan_host(host, [], target, job) for host in hosts}
    busy = sorted((host for host in hosts if plans[host.name]["steps"]), key=removal.is_founder)
    return {
        **_in_turn(plans, [host.name for host in busy if host.control_plane]),
        "refusals": removal.destruction_refusals(hosts, target, inventory),
        "new": [host.name for host in busy if not host.control_plane],
        "destroys": True,
    }


def renewal(hosts: list[Host]) -> FleetPlan:
    plans = {}
    for host in hosts:
        draft = Draft(host, None, (), drains=True)
        with draft.job.refusing():
            renewing.fill(draft)
        plans[host.name] = draft.finish()
    return _in_turn(plans, [name for name, each in plans.items() if each["steps"]])


def _in_turn(plans: dict[str, HostPlan], names: list[str]) -> FleetPlan:
    """Return the plan of a run that can't count on the API server, and takes those hosts one at a time."""
    return {
        "hosts": plans,
        "refusals": [],
        "new": [],
        "serving": names,
        "batches": [1],
        "destroys": False,
        "has_cluster": True,
        "max_unavailable": 1,
        "schedulers": [],
        "agents": {},
        "extenders": [],
        "removed_classes": [],
        "unused_companions": [],
    }


def _plan_host(host: Host, layers: list[Role], target: Target | None, job: jobs.Job | None) -> HostPlan:
    if job is None:
        return host_planner.plan(host, layers, target)
    draft = Draft(host, target, job.layers, drains=True)
    with draft.job.refusing():
        job.fill(draft)
    return draft.finish()


def _without_extenders(hosts: Sequence[Host], target: Target) -> list[Host]:
    resources = [extender.resource for extender in extenders.of_classes(target.removed_classes)]
    return [
        host.taking({"gpu_scheduler_remove": [*host.settings["gpu_scheduler_remove"], *resources]})
        if resources
        else host
        for host in hosts
    ]


def _deployed(target: Target) -> list[str]:
    everything = target.cluster.daemon_sets
    return [name for name in target.removed_classes if workloads.deployed_for(classes.ALL[name], everything)]
