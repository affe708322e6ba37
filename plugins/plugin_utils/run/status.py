"""Reads the cluster and plans as site.yml would, changing nothing. What can't be read is reported as that."""

import contextlib
from datetime import datetime, timezone

from ..cluster import api
from ..layers.common.draft import LAYERS
from ..layers.common.host import Host
from ..layers.verify import findings
from ..model import pins
from ..model.errors import FleetError
from ..model.plan import FleetPlan
from ..model.settings import Settings
from ..model.values import uncollected
from ..report.status import record, shape, usage
from ..report.status.cluster import Cluster
from ..report.status.shape import NodeStatus, Status
from . import fleet, planning
from .state import Run

_CONSENTS: Settings = {
    "gpu_allow_drain": True,
    "gpu_allow_reboot": True,
    "gpu_allow_display_stop": True,
    "gpu_delete_emptydir_data": True,
}


def _read(run: Run, hosts: list[Host], connections: contextlib.ExitStack) -> tuple[Cluster, FleetPlan]:
    target, source = planning.find_cluster(run, connections)
    if target.snapshot is None:
        raise FleetError("There is no cluster yet.")
    planned = fleet.plan(hosts, list(LAYERS), target)
    untold = [plan["node"] for plan in planned["hosts"].values() if "patch" in plan["scheduler_policy"]["steps"]]
    pods = connections.enter_context(api.connect(run.credential(source))).items("/api/v1/pods")
    return Cluster(target.snapshot, pods, untold), planned


def _entries(
    run: Run, hosts: list[Host], cluster: Cluster | None, planned: FleetPlan, error: str | None
) -> list[NodeStatus]:
    entries, widths = [], findings.usual_widths(hosts)
    for host in hosts:
        plan = planned["hosts"][host.name]
        plan["refusals"] += run.observations[host.name]["problems"]
        entries.append(record.build(host.node_name, host, plan, cluster, error and "the cluster can't be read", widths))
    nodes = cluster.snapshot.nodes if cluster else {}
    for name, seen in run.observations.items():
        if "facts" not in seen:
            reason = " ".join(f"the host can't be read: {seen.get('lost') or seen['error']}".split())
            entries.append({**record.build(run.guess_node(name, nodes), None, None, cluster, reason), "host": name})
    if not run.limit:
        named = {entry["name"] for entry in entries}
        entries += [record.build(name, None, None, cluster, None) for name in nodes if name not in named]
    return sorted(entries, key=lambda entry: str(entry["name"]))


@uncollected()
def collect(run: Run) -> Status:
    hosts = [run.host(name, seen).taking(_CONSENTS) for name, seen in run.observations.items() if "facts" in seen]
    cluster, error = None, None
    with contextlib.ExitStack() as connections:
        try:
            cluster, planned = _read(run, hosts, connections)
            entries = _entries(run, hosts, cluster, planned, None)
        except FleetError as failure:
            cluster, error = None, " ".join(str(failure).split())
            planned = fleet.plan(hosts, list(LAYERS), None)
            entries = _entries(run, hosts, None, planned, error)
    return {
        "format": shape.FORMAT,
        "time": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "usage": usage.summed(each for entry in entries for each in entry["usage"]),
        "cluster": {
            "version": cluster.snapshot.version if cluster else None,
            "unread": error,
            "drift": [text.partition("\n")[0] for text in planned["refusals"]],
            "warnings": list(filter(None, [pins.ended("kubernetes", cluster.snapshot.version)])) if cluster else [],
            "stuck_pods": cluster.stuck if cluster else [],
            "pending_pods": cluster.pending if cluster else [],
        },
        "nodes": entries,
    }
