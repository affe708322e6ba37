"""Finds the run's cluster, reads it, and hands everything that was observed to the planners."""

import contextlib
import os
from dataclasses import replace

from .cluster import api, credentials, dry_run, helm, snapshot
from .errors import FleetError
from .plan import fleet, pods, target
from .plan.host import needs_cluster
from .plan.model import Host, Layer
from .run import Run
from .values import Data, dig, uncollected


@uncollected()
def plan(run: Run, layers: list[str]) -> Data:
    hosts = [run.host(name, seen) for name, seen in run.observations.items() if "facts" in seen]
    source: Data = {}
    found, refusals = None, []
    destroys = run.job == "reset" and any(host.settings["confirm_destroy"] for host in hosts)
    with contextlib.ExitStack() as connections:
        if hosts and needs_cluster(layers):
            try:
                found, source = find_cluster(run, connections)
            except FleetError as error:
                refusals.append(str(error))  # the hosts' own problems are still worth showing beside it
        if destroys:
            result, refusals = fleet.destruction(hosts, found, run.inventory), []
        else:
            result = fleet.plan(hosts, layers, found, run.bystanders, run.job)
        if found and not destroys:
            refusals += _pod_refusals(hosts, result["hosts"], found)
    result["refusals"] = refusals + result["refusals"]
    return {**result, "credential": source, "has_cluster": bool(found and found.snapshot)}


def _pod_refusals(hosts: list[Host], plans: dict[str, Data], found: target.Target) -> list[str]:
    """Render the charts, and ask the cluster whether it would admit their pods and ours."""
    charts = {
        chart["release"]: (chart, host.settings)
        for host in hosts
        for chart in plans[host.name]["device_plugin"].get("charts", [])
    }
    verdict, owners = Layer(), []
    for chart, settings in charts.values():
        with verdict.refusing():
            owners += helm.workloads(chart, settings, found.version)
    if found.snapshot:
        with verdict.refusing():
            owners += [each for host in hosts for each in pods.owners(host, plans[host.name], found.snapshot)]
            verdict.refusals += dry_run.refusals(found.snapshot, owners)
    return verdict.refusals


def find_cluster(run: Run, connections: contextlib.ExitStack) -> tuple[target.Target, Data]:
    settings = run.credential_settings()
    if credentials.is_given(settings, os.environ):
        return _read(run, settings, connections), settings

    observations = {**run.observations, **run.outside_observations}
    seen = {name: run.host(name, observation) for name, observation in observations.items() if "facts" in observation}
    failure = None
    for name in run.control_planes:
        if name in seen and _has_cluster(seen[name], seen):
            try:
                return _read(run, {"host": name}, connections), {"host": name}
            except api.ApiError as error:
                failure = error
    if failure:
        raise failure
    unseen = {name: o.get("lost") or o["error"] for name, o in observations.items() if name not in seen}
    new = target.new(run.control_planes, list(run.observations), seen, unseen)
    return new, {"host": new.founder}


def _has_cluster(host: Host, seen: dict[str, Host]) -> bool:
    # Other members show that an unfinished init was finished by hand.
    has_members = any(other.joined for other in seen.values() if other is not host)
    return bool(host.secrets["admin_conf"]) and (has_members or not target.is_half_founded(host))


def _read(run: Run, source: Data, connections: contextlib.ExitStack) -> target.Target:
    found = target.existing(snapshot.take(connections.enter_context(api.connect(run.credential(source)))))
    seen = {**run.observations, **run.outside_observations}
    members = [
        name for name in run.control_planes if dig(seen.get(name), "secrets", "admin_conf") and _is_whole(seen[name])
    ]
    unseen = [name for name in run.control_planes if name not in seen]
    return replace(found, donor=next(iter(members + unseen), None))


def _is_whole(observation: Data) -> bool:
    kubelet = observation["facts"]["kubelet"]
    return bool(kubelet["joined"] and not kubelet["joining_control_plane"])
