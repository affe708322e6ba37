"""After a failed change, puts the host's files and the class's objects back, and plans the rest of the way."""

from ..plugin_utils import marks
from ..plugin_utils.action import FleetAction
from ..plugin_utils.cluster import charts, objects, plugins
from ..plugin_utils.config.merging import Merge, Wanted
from ..plugin_utils.plan import rollback, runtime
from ..plugin_utils.plan.model import Host
from ..plugin_utils.values import Data


class ActionModule(FleetAction):
    def act(self, args: Data) -> Data:
        plan, node = self.plan, None
        way_back = plan["job"]["rollback"]
        if "verify" in way_back:
            with self.cluster() as api:
                node = api.call("GET", f"/api/v1/nodes/{plan['node']}")
                # A drain that fails takes the taint off again, and then nothing has changed.
                if plan["service"]["taint"] and not marks.is_unproven(node):
                    return {}
                objects.restore(api, way_back["objects_before"])
                charts.roll_back(api, way_back["releases_before"], self.settings)
                plugins.withdraw(api, plan["node"], way_back["created"])
        host = self.host_now()
        for owner, paths in way_back["files"].items():
            self._restore(host, owner, paths)
        return {"changed": True, "plan": rollback.plan(host, node, plan)}

    def _restore(self, host: Host, owner: str, paths: list[str]) -> None:
        """A file that was missing is left empty, which means the same."""
        before, now = (each["config_files"][owner] for each in (self.seen["secrets"], host.secrets))
        loaded = self.seen["facts"]["runtime"].get(owner, {}).get("loaded")
        files = [
            Merge(path, before.get(path, {}).get("text") or "{}\n" * (owner == "docker"), ["as it was"], loaded)
            for path in paths
            if before.get(path, {}).get("sha256", "") != now.get(path, {}).get("sha256", "")
        ]
        if files:
            self.change_files(
                files, now, runtime.daemon(host, owner, Wanted(enable_cri=True), files[-1]) if loaded else None
            )
