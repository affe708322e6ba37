"""Finds the run's cluster, reads it, and hands everything that was observed to the planners."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import replace

from ..cluster import api, credentials, dry_run, helm, reading
from ..layers.common import target
from ..layers.common.host import Host
from ..layers.kubeadm import lifetime, new_cluster
from ..layers.preflight import planned_pods
from ..model.errors import FleetError
from ..model.layer import AnyLayer
from ..model.plan import CredentialSource, FleetPlan, HostPlan, Observation
from ..model.roles import Role
from ..model.values import uncollected
from . import departures, fleet, order
from .host_planner import needs_cluster
from .state import Run


@uncollected()
def plan(run: Run, layers: list[Role], tagged: Sequence[Role] = ()) -> FleetPlan:
    hosts = [run.host(name, seen) for name, seen in run.observations.items() if "facts" in seen]
    if run.job == "renew_certificates":
        return {**fleet.renewal(hosts), "credential": {}, "claims": {}}
    lost = {name: seen for name, seen in run.observations.items() if "lost" in seen and run.job == "remove_node"}
    source: CredentialSource = {}
    found, refusals = None, []
    destroys = run.job == "reset" and any(host.settings["gpu_confirm_destroy"] for host in hosts)
    with contextlib.ExitStack() as connections:
        if (hosts or lost) and needs_cluster(layers):
            try:
                found, source = find_cluster(run, connections)
            except FleetError as error:
                refusals.append(str(error))  # the hosts' own problems are still worth showing beside it
        if destroys:
            result, refusals = fleet.destruction(hosts, found, run.inventory), []
        else:
            result = fleet.plan(hosts, layers, found, run.other_control_planes, run.job, tagged)
        if found and run.job == "remove_node":
            departures.complete(result, run, lost, found)
        if found and not destroys:
            refusals += _pod_refusals(hosts, result["hosts"], found)
    result["refusals"] = refusals + result["refusals"]
    busy = [each for each in result["hosts"].values() if order.own_steps(each) and found and found.snapshot]
    claims = {each["node"]: each["fingerprint"] for each in busy}
    return {**result, "credential": source, "claims": claims}


def _pod_refusals(hosts: list[Host], plans: dict[str, HostPlan], found: target.Target) -> list[str]:
    """Render the charts, and ask the cluster whether it would admit their pods and ours."""
    charts = {
        chart["release"]: (chart, host.settings)
        for host in hosts
        for chart in plans[host.name]["device_plugin"].get("charts", [])
    }
    verdict, owners = AnyLayer(), []
    for chart, settings in charts.values():
        with verdict.refusing():
            owners += helm.workloads(chart, settings, found.version)
    if found.snapshot:
        with verdict.refusing():
            owners += [each for host in hosts for each in planned_pods.owners(host, plans[host.name], found.snapshot)]
            verdict.refusals += dry_run.refusals(found.snapshot, owners)
    return verdict.refusals


def find_cluster(run: Run, connections: contextlib.ExitStack) -> tuple[target.Target, CredentialSource]:
    settings = run.credential_settings()
    if credentials.is_given(settings, os.environ):
        return _read(run, settings, connections), settings

    observations = {**run.observations, **run.outside_observations}
    seen = {name: run.host(name, observation) for name, observation in observations.items() if "facts" in observation}
    failure: FleetError | None = None
    # One that is being removed can't be the way to the cluster until the end.
    for name in sorted(run.control_planes, key=lambda name: run.job == "remove_node" and name in run.observations):
        if name in seen and _has_cluster(seen[name], seen):
            try:
                return _read(run, {"host": name}, connections), {"host": name}
            except api.ApiError as error:
                due = lifetime.due(seen[name]) if (lifetime.days_left(seen[name]) or 0) < 0 else []
                failure = FleetError(f"The cluster can't be reached through {name}.", due[0]) if due else error
    if failure:
        raise failure
    unseen = {name: o.get("lost") or o["error"] for name, o in observations.items() if name not in seen}
    new = new_cluster.target(run.control_planes, list(run.observations), seen, unseen)
    return new, {"host": new.founder}


def _has_cluster(host: Host, seen: dict[str, Host]) -> bool:
    # Other members show that an unfinished init was finished by hand.
    has_members = any(other.joined for other in seen.values() if other is not host)
    return bool(host.secrets["admin_conf"]) and (has_members or not new_cluster.is_half_founded(host))


def _read(run: Run, source: CredentialSource, connections: contextlib.ExitStack) -> target.Target:
    found = target.existing(reading.snapshot(connections.enter_context(api.connect(run.credential(source)))))
    seen = {**run.observations, **run.outside_observations}
    members = [name for name in run.control_planes if name in seen and _has_keys(seen[name])]
    unseen = [name for name in run.control_planes if name not in seen]
    return replace(found, key_source=next(iter(members + unseen), None))


def _has_keys(observation: Observation) -> bool:
    if "facts" not in observation:
        return False
    kubelet = observation["facts"]["kubelet"]
    return bool(observation["secrets"]["admin_conf"] and kubelet["joined"] and not kubelet["joining_control_plane"])
