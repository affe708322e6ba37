"""Prints the table that ends a run."""

from typing import Annotated

from ansible.utils.display import Display

from ..plugin_utils import classes
from ..plugin_utils.cluster import drain, reading
from ..plugin_utils.kube import marks, obstacles
from ..plugin_utils.model.plan import HostPlan
from ..plugin_utils.report import published, table
from ..plugin_utils.run.action import ControllerAction, Publishing, artifact


class ActionModule(ControllerAction):
    def act(self, hosts_only: Annotated[bool, "Whether the run knows no cluster."]) -> Publishing:
        fleet = self.state.fleet
        plans, finished = fleet["hosts"], set(self.state.not_failed)
        live = {} if hosts_only or fleet["destroys"] or not fleet["has_cluster"] else self._read(plans)
        rows = table.rows(self.state.in_play, plans, finished, None if hosts_only else live)
        self.show("Result", table.render(rows, table.HOST_COLUMNS if hosts_only else table.COLUMNS))
        if any("init" in plan["kubeadm"]["steps"] and name in finished for name, plan in plans.items()):
            Display().display("To use the new cluster from here, run kubeconfig.yml with -e gpu_kubeconfig_out=PATH.")
        for name, plan in plans.items():
            if "reminder" in plan["job"] and name in finished:
                Display().warning(f"{name}: {plan['job']['reminder']}")
        return {"ansible_stats": artifact("gpufleet_result", {"format": published.FORMAT, "nodes": rows})}

    def _read(self, plans: dict[str, HostPlan]) -> dict[str, table.LiveNode]:
        with self.cluster() as api:
            nodes, fetch, found = reading.list_nodes(api), reading.once(api), {}
            for name in {plan["node"] for plan in plans.values()} & nodes.keys():
                node = nodes[name]
                undrained = marks.in_maintenance(node) and obstacles.remaining(node, drain.pods_on(api, name))
                found[name] = table.LiveNode(node, classes.offered(node, fetch), drained=not undrained)
        return found
