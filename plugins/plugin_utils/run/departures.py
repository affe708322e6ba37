"""The parts of remove_node.yml that no host can plan by itself: a machine that has died, and a member of etcd."""

from collections.abc import Mapping

from ...module_utils import etcd
from ..kube import marks, nodes
from ..layers.common import draft
from ..layers.common.host import Host
from ..layers.common.target import Target
from ..layers.kubeadm import lifetime
from ..model.errors import FleetError
from ..model.plan import FleetPlan, HostPlan, Observation
from ..model.values import Data, dig
from .state import Run


def _gone(name: str, seen: Observation, node_name: str, node: Data | None) -> HostPlan:
    plan, why = draft.idle(name), " ".join(seen["lost"].split())
    plan.update({"node": node_name, "fingerprint": marks.fingerprint(node)})
    if not {name, node_name} & set(seen["settings"]["gpu_confirm_gone"]):
        error = FleetError(
            f"The host can't be reached: {why}", f"If it is gone for good, add -e gpu_confirm_gone={name}."
        )
    elif "Permission denied" in why:
        error = FleetError(
            f"The host is in gpu_confirm_gone, but it answers: {why}", "Mend the login, or power it off."
        )
    elif node and nodes.is_ready(node):
        error = FleetError(
            f"The host is in gpu_confirm_gone, but its node {node_name} is Ready, so its pods may still run.",
            "Mend its SSH, or power it off and wait a minute until the node is NotReady.",
        )
    else:
        if node:
            plan["job"]["steps"].append("forget_node")
            plan["steps"].append({"text": f"delete the Node {node_name}, and with it its pods", "disturbs": "pods"})
        else:
            plan["notes"].append(f"The cluster has no node named {node_name}, so there is nothing to remove.")
        return plan
    plan["refusals"].append(str(error))
    return plan


def _leave_etcd(plan: HostPlan, node: Data, others: list[Host], target: Target) -> None:
    """`others` are the control planes that stay and could be read."""
    addresses = nodes.internal_addresses(node)
    if not others:
        raise FleetError("No other control plane could be read, so this one stays.", "Bring one back first.")
    lifetime.require_ours(others[0], node)
    if not target.has_endpoint or (target.cluster.endpoint or [""])[0] in (*addresses, plan["node"]):
        raise FleetError(
            "The nodes reach the API server at this host's own address.",
            "Give the cluster an endpoint that outlives it.",
        )
    if dig(target.cluster.cluster_config, "etcd", "external"):
        return
    states = {host.name: host.facts["etcd"] for host in others if "etcd" in host.facts}
    through = next((name for name, state in states.items() if state["members"]), None)
    if through is None:
        causes = "; ".join(state["error"] for state in states.values()) or "none of them runs etcd"
        raise FleetError(f"No other control plane can list etcd's members: {causes}.", "Mend etcd first.")
    members = states[through]["members"]
    own = next(
        (each for each in members if each["name"] == plan["node"] or set(each["addresses"]) & set(addresses)), None
    )
    if own is None:
        return
    if fault := etcd.quorum_fault([dict(each) for each in members], own["id"]):
        raise FleetError(f"This control plane stays, since without it {fault}.", "Mend or remove those first.")
    plan["job"]["steps"].append("remove_member")
    plan["job"]["remove_member"] = {"member": own["id"], "through": through}
    plan["steps"].insert(
        -1, {"text": f"take its member out of etcd, which then has {len(members) - 1}", "disturbs": "service"}
    )


def complete(fleet: FleetPlan, run: Run, lost: Mapping[str, Observation], target: Target) -> None:
    everyone, plans = target.cluster.nodes, fleet["hosts"]
    for name, seen in lost.items():
        node_name = run.guess_node(name, everyone)
        plans[name] = _gone(name, seen, node_name, everyone.get(node_name))
        fleet["new"] += [name] * bool(plans[name]["steps"])
    leaving = [
        name
        for name, plan in plans.items()
        if {"delete_node", "forget_node"} & set(plan["job"]["steps"])
        and marks.is_control_plane(everyone.get(plan["node"]))
    ]
    if leaving[1:]:
        error = FleetError(f"{' and '.join(leaving)} are all control planes.", "Remove one at a time.")
        fleet["refusals"].append(str(error))
    elif leaving:
        readings = {**run.outside_observations, **run.observations}
        staying = [name for name in run.control_planes if name not in leaving and "facts" in readings.get(name, {})]
        others = [host for name in staying if (host := run.host(name, readings[name])).joined]
        plan = plans[leaving[0]]
        try:
            _leave_etcd(plan, everyone[plan["node"]], others, target)
        except FleetError as error:
            plan["refusals"].append(str(error))
