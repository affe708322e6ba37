"""After a failed change, puts the host's files and the class's objects back, and plans the rest of the way."""

import json

from ..plugin_utils import marks
from ..plugin_utils.action import FleetAction
from ..plugin_utils.cluster import heartbeat, reverting
from ..plugin_utils.cluster.patching import patch_node
from ..plugin_utils.config.merging import Merge, Wanted
from ..plugin_utils.plan import rollback, runtime
from ..plugin_utils.plan.model import Host
from ..plugin_utils.values import Data, dig, digest


class ActionModule(FleetAction):
    def act(self, args: Data) -> Data:
        plan, node = self.plan, None
        if args["step"] == "deployment":
            return self._only_objects(list(self.batch.values()))
        if args["step"] == "drain":
            return self._only_objects([plan])
        way_back = plan["job"]["rollback"]
        if "verify" in way_back:
            with self.cluster() as api:
                # A change that took no turn has no record yet, and the way back closes the node for its proof.
                details = {**plan["record"], "run": heartbeat.run_id()}
                patch_node(
                    api, plan["node"], lambda node: {} if marks.out_of_service(node) else marks.out_patch(node, details)
                )
                node = api.call("GET", f"/api/v1/nodes/{plan['node']}")
                if way_back["shared"]:
                    reverting.revert(
                        api, plan["node"], way_back["shared"], self.settings, needed=way_back["same_class"]
                    )
        host = self.host_now()
        for owner, paths in way_back["files"].items():
            self._restore(host, owner, paths)
        return {"changed": True, "plan": rollback.plan(host, node, plan)}

    def _only_objects(self, plans: list[Data]) -> Data:
        """The nodes are untouched, but would get an unproven plugin when its pod is next made."""
        shared = {digest(each): each for plan in plans if (each := plan["job"].get("rollback", {}).get("shared"))}
        for each in shared.values():
            with self.cluster() as api:
                reverting.revert(api, "", each, self.settings, needed=False)
        return {"changed": bool(shared)}

    def _restore(self, host: Host, owner: str, paths: list[str]) -> None:
        """A file that was missing is left empty, which means the same."""
        before, now = (each["config_files"][owner] for each in (self.seen["secrets"], host.secrets))
        loaded = self.seen["facts"]["runtime"].get(owner, {}).get("loaded")
        if loaded and "names" in loaded:  # Docker lists the shims that it starts with only until it is reloaded
            loaded = {**loaded, "names": [name for name in loaded["names"] if "." not in name]}
        files = [
            Merge(path, before.get(path, {}).get("text") or "{}\n" * (owner == "docker"), ["as it was"], loaded)
            for path in paths
            if before.get(path, {}).get("sha256", "") != now.get(path, {}).get("sha256", "")
        ]
        if not files:
            return
        daemon = runtime.daemon(host, owner, Wanted(enable_cri=True), files[-1]) if loaded else None
        if owner == "docker" and dig(host.facts["runtime"], owner, "loaded", "default") != loaded["default"]:
            # A reload keeps the default runtime unless the file names another.
            text = json.dumps({**json.loads(files[0].text.strip() or "{}"), "default-runtime": loaded["default"]})
            self.change_files([Merge(files[0].path, text, [], loaded)], now, daemon)
            now, daemon = self.host_now().secrets["config_files"][owner], None
        self.change_files(files, now, daemon)
