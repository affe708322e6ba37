"""Puts the hosts that have work in the order in which the plays take them."""

import itertools
from collections.abc import Mapping

from ..kube import marks, quarantine, unavailable
from ..kube.nodes import is_ready
from ..kube.snapshot import Snapshot
from ..layers.common.host import Host
from ..layers.common.target import Target
from ..model.errors import FleetError
from ..model.plan import FleetPlan, HostPlan
from ..model.values import Data, dig
from . import harmless
from .jobs import Job


def own_steps(plan: HostPlan) -> int:
    """Count those for which a run must have the node to itself. A quarantine waits for no other run, and no turn."""
    return len(plan["steps"]) - ("quarantine" in plan["job"]["steps"])


def stages(
    hosts: list[Host], plans: dict[str, HostPlan], target: Target | None, job: Job | None
) -> tuple[FleetPlan, list[str]]:
    """Return the hosts of each stage with the sizes of the batches, and the refusals."""
    closing = [host for host in hosts if "quarantine" in plans[host.name]["job"]["steps"]]
    busy = [host for host in hosts if own_steps(plans[host.name]) > len(plans[host.name]["scheduler_policy"]["steps"])]
    # Without a cluster no step is proven by a pod, and the plan does not tell those that could break one.
    cluster = target.snapshot if target and not job else None
    calm = [host for host in busy if cluster and harmless.disturbs_nothing(plans[host.name], cluster)]
    relabelled = dict.fromkeys(host.name for host in calm if harmless.only_relabels(plans[host.name]))
    busy = [host for host in busy if host.name not in relabelled]
    # A cluster that lacks its pod network serves nothing, and new nodes can't be proven until it has one.
    serving = [h for h in busy if plans[h.name]["serving"] and "network" not in plans[h.name]["kubeadm"]["steps"]]
    size = allowed = min((host.settings["gpu_max_unavailable"] for host in serving), default=1)
    refusals: list[str] = []
    together = {host.name for host in calm if not host.control_plane} & {host.name for host in serving}
    serving.sort(key=lambda host: host.name in together)
    if job and job.control_planes_first:
        serving.sort(key=lambda host: (not host.control_plane, not host.node_class))  # a GPU node is the best canary
    if target and target.snapshot:
        serving.sort(key=lambda host: _rank(plans[host.name], target.cluster.nodes[host.node_name]))
        size, refusals = _room(serving, {host.node_name for host in closing}, plans, target.snapshot, allowed)
        refusals += _quorum_refusals(serving, plans, target.snapshot.nodes)
    planes = [place for place, host in enumerate(serving, 1) if job and job.control_planes_first and host.control_plane]
    alone = max(planes, default=0) + bool(job and job.canary)
    taking_turns = dict.fromkeys(host.name for host in serving)
    return {
        "new": [host.name for host in busy if host.name not in taking_turns],
        "relabelled": list(relabelled),
        "serving": list(taking_turns),
        "quarantine": [host.name for host in closing],
        "sick": [host.name for host in hosts if "sick" in plans[host.name]["job"]],
        "max_unavailable": allowed,
        "batches": [1] * alone + _batches(serving[alone:], max(size, 1), together),
    }, refusals


def _rank(plan: HostPlan, node: Data) -> tuple[bool, bool]:
    """Those that are out of service already go first, so that no further node joins them.

    One that is only let out of quarantine goes last, as a proof that it keeps failing would stop every repair.
    """
    stays_drained = "drain_first" in plan["kubeadm"]["steps"] and "reopen" not in plan["kubeadm"]["steps"]
    was_out = (marks.out_of_service(node) or marks.is_unproven(node)) and "reopen" not in plan["kubeadm"]["steps"]
    return bool(quarantine.findings(node)) and not plan["service"]["drain"], not (was_out or stays_drained)


def _room(
    serving: list[Host], closing: set[str], plans: dict[str, HostPlan], cluster: Snapshot, allowed: int
) -> tuple[int, list[str]]:
    """Return how many nodes a batch may have beside those that stay out of service, and a refusal if that is none."""
    nodes, refusals = cluster.nodes, []
    out = unavailable.out_of_service(nodes)
    returning = {host.node_name for host in serving if _returns(plans[host.name], nodes[host.node_name])}
    staying = {
        name: each
        for name, each in out.items()
        if name not in returning and not unavailable.has_run(each, cluster.fetch)
    }
    leaving = [
        host
        for host in serving
        if plans[host.name]["service"]["taint"]
        and host.node_name not in out
        and host.node_name not in closing
        and not dig(nodes[host.node_name], "spec", "unschedulable")
    ]
    kept_out = [host for host in leaving if plans[host.name]["record"].get("maintenance")]
    size = allowed - len(staying)
    if leaving and size < max(len(kept_out), 1):
        planned = {host.node_name: {"reason": "in this run"} for host in kept_out}
        refusals.append(str(unavailable.no_room({**staying, **planned}, allowed)))
    resting = unavailable.only_in_quarantine(nodes, cluster.fetch) | closing
    if not leaving and any(h.node_name in resting and plans[h.name]["service"]["drain"] for h in serving):
        awake = {name: each for name, each in staying.items() if name not in resting}
        size = allowed - len(awake)
        refusals += [str(unavailable.no_room(awake, allowed))] * (size < 1)
    return size, refusals


def _batches(hosts: list[Host], size: int, together: set[str]) -> list[int]:
    """Those in `together` take no turns, and so share a batch. Ansible repeats the last size."""
    if not together and (size == 1 or sum(host.control_plane for host in hosts) < 2):
        return [size]
    sizes = []
    for at_once, group in itertools.groupby(hosts, key=lambda host: host.name in together):
        members = list(group)
        sizes += [len(members)] if at_once else _split(members, size)
    return sizes


def _split(hosts: list[Host], size: int) -> list[int]:
    """No batch has two control planes, which together may be etcd's quorum."""
    batches: list[list[bool]] = [[]]
    for host in hosts:
        if len(batches[-1]) == size or (host.control_plane and any(batches[-1])):
            batches.append([])
        batches[-1].append(host.control_plane)
    return list(map(len, batches))


def _quorum_refusals(hosts: list[Host], plans: dict[str, HostPlan], nodes: Mapping[str, Data]) -> list[str]:
    rebooting = [h for h in hosts if h.control_plane and any(s["disturbs"] == "reboot" for s in plans[h.name]["steps"])]
    planes = {name: is_ready(node) for name, node in nodes.items() if rebooting and marks.is_control_plane(node)}
    down, needed = [name for name, ready in planes.items() if not ready], len(planes) // 2 + 1
    names = [host.name for host in rebooting if planes.get(host.node_name)]
    if not (names and down and len(planes) - len(down) == needed):
        return []
    found = f"While {', '.join(down)} is not Ready, a reboot of {', '.join(names)} would cost etcd its quorum."
    return [str(FleetError(found, "Bring that back first, or leave the control planes out with --limit."))]


def _returns(plan: HostPlan, node: Data) -> bool:
    kept_out = plan["record"].get("maintenance") or marks.in_maintenance(node)
    return not kept_out or bool(plan["job"].get("ends_maintenance"))
