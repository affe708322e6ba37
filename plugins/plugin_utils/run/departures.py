"""The parts of remove_node.yml that no host can plan by itself: a machine that has died, and a member of etcd."""

import re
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

# What SSH and Ansible say of a machine that is on.
_ANSWERS = re.compile(
    "Permission denied|Host key verification|authentication failures|incorrect password|Connection refused"
    "|temporary directory",
    re.I,
)


def _node_of(run: Run, name: str, confirmed: list[str], unclaimed: Mapping[str, Data]) -> str:
    possible = run.possible_nodes(name, unclaimed)
    chosen = [each for each in possible if each in confirmed] or possible
    if chosen[1:]:
        raise FleetError(f"The host may be the node {' or '.join(chosen)}.", "Name that node in gpu_confirm_gone.")
    return chosen[0] if chosen else name.lower()


def _plan_gone(plan: HostPlan, seen: Observation, node: Data | None) -> None:
    name, why = plan["host"], " ".join(seen["lost"].split())
    if not {name, plan["node"]} & set(seen["settings"]["gpu_confirm_gone"]):
        raise FleetError(
            f"The host can't be reached: {why}", f"If it is gone for good, add -e gpu_confirm_gone={name}."
        )
    if node and (ready := nodes.condition(node, "Ready").get("status")) in ("True", "False"):
        state = "is Ready" if ready == "True" else "still reports"
        raise FleetError(
            f"The host is in gpu_confirm_gone, but its node {plan['node']} {state}, so its pods may still run.",
            "Mend its SSH, or power it off and wait a minute until the node is NotReady.",
        )
    if _ANSWERS.search(why):
        raise FleetError(f"The host is in gpu_confirm_gone, but it answers: {why}", "Mend its SSH, or power it off.")
    if node:
        plan["job"]["steps"].append("forget_node")
        plan["steps"].append({"text": f"delete the Node {plan['node']}, and with it its pods", "disturbs": "pods"})
    else:
        plan["notes"].append(f"The cluster has no node named {plan['node']}.")


def _require_endpoint(names: set[str], others: list[Host], target: Target) -> None:
    """`names` are the names and addresses of the control plane that leaves."""
    endpoint = (target.cluster.endpoint or [""])[0]
    leads_to = {address for host in others for address in host.facts.get("endpoint_addresses", [])}
    if not target.has_endpoint or endpoint in names or (leads_to and leads_to <= names):
        raise FleetError(
            "The nodes reach the API server at this host's own address.",
            "Give the cluster an endpoint that outlives it.",
        )


def _leave_etcd(plan: HostPlan, names: set[str], others: list[Host], is_gone: bool) -> None:
    states = {host.name: host.facts["etcd"] for host in others if "etcd" in host.facts}
    through = next((name for name, state in states.items() if state["members"]), None)
    if through is None:
        causes = "; ".join(state["error"] for state in states.values()) or "none of them runs etcd"
        raise FleetError(f"No other control plane can list etcd's members: {causes}.", "Mend etcd first.")
    members = states[through]["members"]
    own = next((each for each in members if names & {each["name"], *each["addresses"]}), None)
    if own is None:
        return
    if is_gone and own["healthy"]:
        raise FleetError("The host is in gpu_confirm_gone, but its etcd answers.", "Mend its SSH, or power it off.")
    if fault := etcd.quorum_fault([dict(each) for each in members], own["id"]):
        raise FleetError(f"This control plane stays, since without it {fault}.", "Mend or remove those first.")
    plan["job"]["steps"].append("remove_member")
    plan["job"]["remove_member"] = {"member": own["id"], "through": through}
    plan["steps"].insert(
        0, {"text": f"take its member out of etcd, which then has {len(members) - 1}", "disturbs": "service"}
    )


def _plan_control_plane(plan: HostPlan, run: Run, target: Target, is_gone: bool) -> None:
    readings, node = {**run.outside_observations, **run.observations}, target.cluster.nodes.get(plan["node"])
    staying = [name for name in run.control_planes if name != plan["host"] and "facts" in readings.get(name, {})]
    if not (others := [host for name in staying if (host := run.host(name, readings[name])).joined]):
        raise FleetError("No other control plane could be read, so this one stays.", "Add one, or bring one back.")
    lifetime.require_ours(others[0], node)
    addresses = [each["address"] for each in dig(node, "status", "addresses", default=[])]
    names = {plan["node"], *(addresses or run.aliases(plan["host"]))}
    _require_endpoint(names, others, target)
    if not dig(target.cluster.cluster_config, "etcd", "external"):
        _leave_etcd(plan, names, others, is_gone)


def complete(fleet: FleetPlan, run: Run, lost: Mapping[str, Observation], target: Target) -> None:
    everyone, plans = target.cluster.nodes, fleet["hosts"]
    claimed = {plan["node"] for plan in plans.values()}
    unclaimed = {name: node for name, node in everyone.items() if name not in claimed}
    leaving = [
        name
        for name, plan in plans.items()
        if "delete_node" in plan["job"]["steps"] and marks.is_control_plane(everyone.get(plan["node"]))
    ]
    for name, seen in lost.items():
        plan = plans[name] = {**draft.idle(name), "node": name}
        try:
            plan["node"] = _node_of(run, name, seen["settings"]["gpu_confirm_gone"], unclaimed)
            plan["fingerprint"] = marks.fingerprint(everyone.get(plan["node"]))
            _plan_gone(plan, seen, unclaimed.get(plan["node"]))
        except FleetError as error:
            plan["refusals"].append(str(error))
        else:  # somebody may have deleted its Node, and left its member
            leaving += [name] * (name in run.control_planes or marks.is_control_plane(unclaimed.get(plan["node"])))
    if leaving[1:]:
        fleet["refusals"].append(
            str(FleetError(f"{' and '.join(leaving)} are all control planes.", "Remove one at a time."))
        )
    elif leaving:
        try:
            _plan_control_plane(plans[leaving[0]], run, target, leaving[0] in lost)
        except FleetError as error:
            plans[leaving[0]]["refusals"].append(str(error))
    fleet["new"] += [name for name in lost if plans[name]["steps"]]
    named = {name for seen in run.observations.values() for name in seen["settings"]["gpu_confirm_gone"]}
    if strays := sorted(named - {*plans, *(plan["node"] for plan in plans.values())}):
        found = f"gpu_confirm_gone has {', '.join(strays)}, which is no host of this run."
        fleet["refusals"].append(
            str(FleetError(found, "Correct the name, or put the host back in the inventory and --limit."))
        )
