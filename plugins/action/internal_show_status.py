"""Prints the fleet's status, and writes it to the files that were asked for."""

import json

from ..plugin_utils.model import controller
from ..plugin_utils.model.errors import FleetError
from ..plugin_utils.report.status import render, shape
from ..plugin_utils.run import status
from ..plugin_utils.run.action import ControllerAction, Publishing, artifact


class Shown(Publishing):
    failing: list[str]


class ActionModule(ControllerAction):
    def act(self) -> Shown:
        controller.require(cluster=True)
        self.warn_of(self.state.misspelt)
        problems = [problem for problem in self.seen["problems"] if problem.startswith("gpu_status_")]
        if problems:
            raise FleetError("\n".join(problems))
        found = status.collect(self.state)
        self.show("Status", render.text(found))
        self.write_out("gpu_status_json", json.dumps(found, indent=2) + "\n")
        self.write_out("gpu_status_html", render.html(found))
        amiss = [f"{node['name']} ({node['state']})" for node in found["nodes"] if shape.is_amiss(node)]
        amiss += ["the cluster"] if found["cluster"]["unread"] or found["cluster"]["drift"] else []
        failing = amiss if self.settings["gpu_status_fail_on_drift"] else []
        return {"ansible_stats": artifact("gpufleet_status", found), "failing": failing}
