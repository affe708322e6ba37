"""Prints the fleet's status, and writes it to the files that were asked for."""

import json

from ..plugin_utils import controller
from ..plugin_utils.action import ControllerAction
from ..plugin_utils.errors import FleetError
from ..plugin_utils.status import collect, render
from ..plugin_utils.values import Data


class ActionModule(ControllerAction):
    def act(self, args: Data) -> Data:
        controller.require(cluster=True)
        self.warn_of(self.state.misspelt)
        problems = [problem for problem in self.seen["problems"] if problem.startswith("gpu_status_")]
        if problems:
            raise FleetError("\n".join(problems))
        status = collect.collect(self.state)
        self.show("Status", render.text(status))
        self.write_out("status_json", json.dumps(status, indent=2) + "\n")
        self.write_out("status_html", render.html(status))
        amiss = [f"{node['name']} ({node['state']})" for node in status["nodes"] if node["state"] in render.ATTENTION]
        amiss += ["the cluster"] if status["cluster"]["unread"] or status["cluster"]["drift"] else []
        return {"status": status, "failing": amiss if self.settings["status_fail_on_drift"] else []}
