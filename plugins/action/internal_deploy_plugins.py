"""Applies the objects and charts that the classes of a batch's hosts need."""

from ..plugin_utils.layers.device_plugin import apply
from ..plugin_utils.run.action import ControllerAction, Plans, Result


class Deployed(Result, total=False):
    objects: list[str]


class ActionModule(ControllerAction):
    def act(self, plans: Plans) -> Deployed:
        if not any(plan["device_plugin"]["steps"] for plan in plans):
            return {}
        wanted = [
            (chart, self.state.seen(plan["host"])["settings"])
            for plan in plans
            for chart in plan["device_plugin"].get("charts", [])
        ]
        with self.cluster() as api:
            changed = apply.deploy(
                api, [plan["device_plugin"] for plan in plans], wanted, self.settings["gpu_cluster_timeout"]
            )
        return {"changed": bool(changed), "objects": changed}
