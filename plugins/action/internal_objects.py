"""Applies the shared objects and charts that one layer of the plan asks for, on behalf of all hosts of this batch."""

from ..plugin_utils.action import ControllerAction
from ..plugin_utils.cluster import charts, objects
from ..plugin_utils.values import Data


class ActionModule(ControllerAction):
    def act(self, args: Data) -> Data:
        layers = {name: plan[args["layer"]] for name, plan in self.batch.items()}
        if not any(layer["steps"] for layer in layers.values()):
            return {}
        wanted = {objects.path_of(item): item for layer in layers.values() for item in layer.get("objects", [])}
        absent = {objects.path_of(item): item for layer in layers.values() for item in layer.get("absent", [])}
        named = {each["release"]: (each, name) for name, layer in layers.items() for each in layer.get("charts", [])}
        releases = [(chart, self.state.result(name, "__gpu_seen")["settings"]) for chart, name in named.values()]
        switch = next((layer["volcano"] for layer in layers.values() if "volcano" in layer), None)
        with self.cluster() as api:
            changed = objects.apply(api, list(wanted.values()))
            changed += objects.remove(api, list(absent.values()))
            changed += charts.deploy(api, releases, switch, self.settings["cluster_timeout"])
        return {"changed": bool(changed), "objects": changed}
