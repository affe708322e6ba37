"""Prints the table that ends a run."""

from ansible.utils.display import Display

from ..plugin_utils import marks
from ..plugin_utils.action import ControllerAction
from ..plugin_utils.cluster import drain, obstacles, snapshot
from ..plugin_utils.report import published, table
from ..plugin_utils.values import Data, plain


class ActionModule(ControllerAction):
    def act(self, args: Data) -> Data:
        plans = plain(self.task_vars["__gpu_fleet"]["hosts"])
        nodes: dict[str, Data] = {}
        undrained: set[str] = set()
        if not args.get("hosts_only") and not self.task_vars["__gpu_fleet"].get("destroys"):
            with self.cluster() as api:
                nodes = snapshot.list_nodes(api)
                out = [plan["node"] for plan in plans.values() if marks.in_maintenance(nodes.get(plan["node"]))]
                undrained = {name for name in out if obstacles.remaining(nodes[name], drain.pods_on(api, name))}
        finished = set(plain(self.task_vars["ansible_play_hosts"]))
        rows = []
        for name in plain(self.task_vars["ansible_play_hosts_all"]):
            if name in plans and args.get("hosts_only"):
                rows.append(table.host_row(name, plans[name], failed=name not in finished))
            elif name in plans:
                node = plans[name]["node"]
                row = table.row(plans[name], nodes.get(node), name not in finished, drained=node not in undrained)
                rows.append({**row, "host": name})
            elif name not in finished:
                rows.append({"node": name, "host": name, "state": "UNREACHABLE"})
            elif args.get("hosts_only"):
                rows.append({"node": name, "state": "no NVIDIA card, so left alone"})
        self.show("Result", table.render(rows, table.HOST_COLUMNS if args.get("hosts_only") else table.COLUMNS))
        for name, plan in plans.items():
            if "reminder" in plan["job"] and name in finished:
                Display().warning(f"{name}: {plan['job']['reminder']}")
        return {"result": {"format": published.FORMAT, "nodes": rows}}
