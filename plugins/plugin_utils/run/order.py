"""Puts the hosts that have work in the order in which the plays take them."""

from collections.abc import Mapping

from ..kube import marks, quarantine, unavailable
from ..kube.nodes import is_ready
from ..layers.common.host import Host
from ..layers.common.target import Target
from ..model.errors import FleetError
from ..model.plan import FleetPlan, HostPlan
from ..model.values import Data, dig


def own_steps(plan: HostPlan) -> int:
    """Count those for which a run must have the node to itself. A quarantine waits for no other run, and no turn."""
    return len(plan["steps"]) - ("quarantine" in plan["job"]["steps"])


def stages(
    hosts: list[Host], plans: dict[str, HostPlan], target: Target | None, canary: bool
) -> tuple[FleetPlan, list[str]]:
    """Return the hosts of each stage with the sizes of the batches, and the refusals."""
    closing = dict.fromkeys(host.name for host in hosts if "quarantine" in plans[host.name]["job"]["steps"])
    busy = [host for host in hosts if own_steps(plans[host.name]) > len(plans[host.name]["scheduler_policy"]["steps"])]
    # A cluster that lacks its pod network serves nothing, and new nodes can't be proven until it has one.
    serving = [h for h in busy if plans[h.name]["serving"] and "network" not in plans[h.name]["kubeadm"]["steps"]]
    size = allowed = min((host.settings["gpu_max_unavailable"] for host in serving), default=1)
    refusals = []
    if target and target.snapshot:
        nodes, fetch = target.snapshot.nodes, target.snapshot.fetch
        out = unavailable.out_of_service(nodes)
        # Those that an earlier run left out of service go first, so that no further node joins them.
        serving.sort(key=lambda host: not (host.node_name in out or marks.is_unproven(nodes[host.node_name])))
        # One that is only let out of quarantine goes last, as a proof that it keeps failing would stop every repair.
        serving.sort(
            key=lambda host: (
                bool(quarantine.findings(nodes[host.node_name])) and not plans[host.name]["service"]["drain"]
            )
        )
        returning = {host.node_name for host in serving if _returns(plans[host.name], nodes[host.node_name])}
        staying = {
            name: each for name, each in out.items() if name not in returning and not unavailable.has_run(each, fetch)
        }
        leaving = [
            host
            for host in serving
            if plans[host.name]["service"]["taint"]
            and host.node_name not in out
            and host.name not in closing
            and not dig(nodes[host.node_name], "spec", "unschedulable")
        ]
        kept_out = [host for host in leaving if plans[host.name]["record"].get("maintenance")]
        size = allowed - len(staying)
        if leaving and size < max(len(kept_out), 1):
            planned = {host.node_name: {"reason": "in this run"} for host in kept_out}
            refusals.append(str(unavailable.no_room({**staying, **planned}, allowed)))
        resting = unavailable.only_in_quarantine(nodes, fetch) | {h.node_name for h in hosts if h.name in closing}
        if not leaving and any(h.node_name in resting and plans[h.name]["service"]["drain"] for h in serving):
            awake = {name: each for name, each in staying.items() if name not in resting}
            size = allowed - len(awake)
            refusals += [str(unavailable.no_room(awake, allowed))] * (size < 1)
        refusals += _quorum_refusals(serving, plans, nodes)
    taking_turns = dict.fromkeys(host.name for host in serving)
    return {
        "new": [host.name for host in busy if host.name not in taking_turns],
        "serving": list(taking_turns),
        "quarantine": list(closing),
        "sick": [host.name for host in hosts if "sick" in plans[host.name]["job"]],
        "max_unavailable": allowed,
        "batches": [1] * canary + _batches(serving[canary:], max(size, 1)),
    }, refusals


def _batches(hosts: list[Host], size: int) -> list[int]:
    """No batch has two control planes, which together may be etcd's quorum. Ansible repeats the last size."""
    if size == 1 or sum(host.control_plane for host in hosts) < 2:
        return [size]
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
