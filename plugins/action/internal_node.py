"""Carries out one step of the plan on the host's Node."""

import time

from ..plugin_utils import classes, marks
from ..plugin_utils.action import ControllerAction
from ..plugin_utils.cluster import exclusions, placers, plugins, replacement, service
from ..plugin_utils.cluster.api import Api
from ..plugin_utils.cluster.patching import patch_node
from ..plugin_utils.values import Data


class ActionModule(ControllerAction):
    def act(self, args: Data) -> Data:
        plan = self.plan
        name, wanted = plan["node"], plan["node_class"]
        unproven = "prove" in plan["verify"]["steps"]
        with self.cluster() as api:
            steps = {
                "take_out": lambda: self._take_out(api, name, plan),
                "replace_plugin": lambda: plugins.replace_stale(api, name, plan["device_plugin"]["daemon_sets"]),
                "take_over": lambda: self._take_over(api, name, wanted["foreign"]),
                "mark": lambda: plugins.mark(api, name, wanted["labels"], wanted["taints"], unproven),
                "unpark": lambda: plugins.unpark(api, name),
                "give_back": lambda: self._give_back(api, name),
                "vacate": lambda: replacement.vacate(api, name, closes=self.settings["class"] is not None),
                "untaint": lambda: patch_node(api, name, marks.control_plane_untaint_patch),
                "unmark": lambda: self._unmark(api, name),
                "delete": lambda: self._delete(api, name),
                "note_failure": lambda: service.note_failure(api, name, args["failure"]),
            }
            return {"changed": steps[args["step"]]()}

    def _take_out(self, api: Api, name: str, plan: Data) -> bool:
        leaves, coming = plan["job"].get("leaves"), classes.ALL.get(self.settings["class"])
        if leaves and coming:
            placers.await_ready(api, coming, time.monotonic() + self.settings["cluster_timeout"])
        for_good = not {"quit", "out"}.isdisjoint(plan["job"]["steps"])
        changed = service.take_out(api, name, plan["service"], self.settings, for_good)
        if leaves:
            plugins.clear(api, name, classes.ALL[leaves].leftovers)
        return changed

    def _take_over(self, api: Api, name: str, paths: list[str]) -> bool:
        patch_node(api, name, marks.taint_patch)
        exclusions.keep_off(api, name, paths, marks.TAKEN_LABEL)
        return True

    def _give_back(self, api: Api, name: str) -> bool:
        return exclusions.let_back(api, name, marks.TAKEN_LABEL) | patch_node(api, name, marks.unmark_patch)

    def _unmark(self, api: Api, name: str) -> bool:
        self._give_back(api, name)
        service.put_back(api, name, ends_maintenance=True)
        return True

    def _delete(self, api: Api, name: str) -> bool:
        for label in (marks.PARKED_LABEL, marks.TAKEN_LABEL):
            exclusions.let_back(api, name, label)
        api.delete(f"/api/v1/nodes/{name}")
        return True
