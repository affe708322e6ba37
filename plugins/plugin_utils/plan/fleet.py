"""Plans a whole run: every host, what no single host can see, and the order of the work."""

from collections.abc import Sequence
from dataclasses import replace

from .. import classes
from ..cluster import stacks
from ..errors import FleetError
from ..report.plan import labelled
from ..values import Data
from . import agreement, extenders, jobs, order, scheduler, supplies
from . import host as host_planner
from .draft import HOST_LAYERS, Draft
from .driver import prebuild
from .jobs import removal
from .model import Host
from .target import Target


def plan(
    hosts: list[Host], layers: list[str], target: Target | None, bystanders: Sequence[Host] = (), job_name: str = ""
) -> Data:
    """`bystanders` are control planes that the run is not for. They take part only if it needs their schedulers."""
    job, refusals = jobs.ALL.get(job_name), []
    if hosts and tuple(layers) == HOST_LAYERS:
        hosts = [host for host in hosts if (host.cards or host.node_class) and not host.vendor]
        if not hosts:
            refusals = [str(FleetError("No host of this run has an NVIDIA card.", "Check the inventory and --limit."))]
    if job:
        hosts = [job.adapt(host, target) for host in hosts] if target else []
    scheduling = job.reaches_schedulers if job else "scheduler_policy" in layers
    if target and scheduling:
        target = replace(target, retired=sorted({name for host in hosts for name in host.settings["remove_classes"]}))
        target = replace(target, extended=extenders.needed(hosts, target))
        hosts, bystanders = _retiring(hosts, target), _retiring(bystanders, target)
    plans = {host.name: _plan_host(host, layers, target, job) for host in hosts}
    if target:
        refusals = agreement.refusals(hosts, plans, target)
    helping: list[Host] = []
    if target and scheduling:
        concerned = [host.settings["class"] for host in hosts if host.node_class] + target.retired
        helping = list(bystanders) if extenders.of_classes(concerned) else []
        plans |= {host.name: host_planner.plan(host, ["scheduler_policy"], target) for host in helping}
        refusals += [labelled(h.name, text) for h in helping if h.outside for text in plans[h.name]["refusals"]]
        refusals += scheduler.refusals([*hosts, *helping], plans, target, "device_plugin" in layers)
    supplies.fetch_each_file_once(plans, {host.name for host in hosts if host.settings["share_downloads"]})
    prebuild.assign(hosts, plans)
    stages, crowded = order.stages(hosts, plans, target, canary=bool(job and job.canary))
    schedulers = [name for name, each in plans.items() if each["scheduler_policy"]["steps"]]
    outside = {host.name for host in helping if host.outside}
    return {
        **stages,
        "hosts": plans,
        "refusals": refusals + crowded,
        "schedulers": schedulers,
        # The host of the run that acts for each.
        "agents": {name: hosts[0].name if name in outside else name for name in schedulers},
        "retire": _deployed(target) if target else [],
    }


def destruction(hosts: list[Host], target: Target | None, inventory: list[str]) -> Data:
    """Plan resetting a whole cluster, which an earlier run may have left too far gone to answer."""
    job = jobs.ALL["reset"]
    hosts = [removal.confirmed(host) for host in hosts]
    plans = {host.name: _plan_host(host, [], target, job) for host in hosts}
    busy = sorted((host for host in hosts if plans[host.name]["steps"]), key=removal.is_founder)
    return {
        "hosts": plans,
        "refusals": removal.destruction_refusals(hosts, target, inventory),
        "new": [host.name for host in busy if not host.control_plane],
        "serving": [host.name for host in busy if host.control_plane],
        "batches": [1],
        "destroys": True,
        **{key: [] for key in ("schedulers", "agents", "retire")},
    }


def _plan_host(host: Host, layers: list[str], target: Target | None, job: jobs.Job | None) -> Data:
    if job is None:
        return host_planner.plan(host, layers, target)
    draft = Draft(host, target, job.layers, drains=True)
    with draft.job.refusing():
        job.fill(draft)
    return draft.finish()


def _retiring(hosts: Sequence[Host], target: Target) -> list[Host]:
    resources = [extender.resource for extender in extenders.of_classes(target.retired)]
    return [
        host.taking({"scheduler_remove": [*host.settings["scheduler_remove"], *resources]}) if resources else host
        for host in hosts
    ]


def _deployed(target: Target) -> list[str]:
    everything = target.snapshot.daemon_sets if target.snapshot else []
    return [name for name in target.retired if stacks.daemon_sets(classes.ALL[name], everything)]
