"""Prints what the inventory fetches from outside, and writes it to the file that was asked for."""

import contextlib
import json

from ..plugin_utils.model import controller
from ..plugin_utils.model.errors import FleetError
from ..plugin_utils.report.mirror_list import listing, render
from ..plugin_utils.report.plan import labelled
from ..plugin_utils.run import planning
from ..plugin_utils.run.action import ControllerAction, Publishing, artifact


class ActionModule(ControllerAction):
    def act(self) -> Publishing:
        run, gaps, target = self.state, [], None
        controller.require(cluster=bool(run.inventory))
        self.warn_of(run.misspelt)
        for name, seen in run.observations.items():
            unread = [] if "facts" in seen else [f"The host can't be read: {seen.get('lost') or seen['error']}"]
            gaps += [labelled(name, text) for text in seen["problems"] + unread]
        hosts = [run.host(name, seen) for name, seen in run.observations.items() if "facts" in seen]
        with contextlib.ExitStack() as connections:
            try:
                target = planning.find_cluster(run, connections)[0] if run.inventory else None
            except FleetError as error:
                gaps.append(str(error))
            listed = listing.gather(hosts, target)
        listed["gaps"] += gaps
        self.show("To mirror", render.text(listed))
        self.write_out("gpu_mirror_list_json", json.dumps(listed, indent=2) + "\n")
        if listed["gaps"]:
            raise FleetError("The list is not complete.", "\n".join(listed["gaps"]))
        return {"ansible_stats": artifact("gpufleet_mirror_list", listed)}
