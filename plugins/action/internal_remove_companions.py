"""Removes the DaemonSets beside the plugins, such as dcgm-exporter's, that no node uses any more."""

from typing import Annotated

from ..plugin_utils.cluster import claims, class_removal, heartbeat, reading
from ..plugin_utils.layers.device_plugin import companions
from ..plugin_utils.run.action import ControllerAction, Result


class ActionModule(ControllerAction):
    def act(self, names: Annotated[list[str], "Those that the plan leaves unused."]) -> Result:
        with self.cluster() as api:
            if claims.other_runs(api, heartbeat.run_id()):  # which may be about to give one a node
                return {}
            labels = {name: companions.labels_of(node) for name, node in reading.list_nodes(api).items()}
            planned = [each for each in api.items("/apis/apps/v1/daemonsets") if each["metadata"]["name"] in names]
            doomed = companions.unused(planned, labels)
            for each in doomed:
                class_removal.remove_workload(api, each)
        return {"changed": bool(doomed)}
