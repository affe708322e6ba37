"""Reads the run's tags, and refuses a run that would match no host."""

import time
from typing import Annotated, Literal, TypedDict

from ansible.utils.display import Display

from ..plugin_utils.model.roles import Role
from ..plugin_utils.run import command_line, host_planner, inventory, tags
from ..plugin_utils.run.action import ControllerAction, Playbook


class Chosen(TypedDict):
    passed_over: bool  # the tags are all for the user's own plays
    roles: list[Role]  # empty if the tags leave none out
    time: float  # by the controller's monotonic clock


class ActionModule(ControllerAction):
    def act(
        self,
        job: Playbook = "",
        playbook: Annotated[Literal["site", "host", "mirror_list"], "The playbook, unless it has a job."] = "site",
    ) -> Chosen:
        offered = (
            [] if job or playbook == "mirror_list" else host_planner.layers_of("host" if playbook == "host" else "all")
        )
        given = tags.Tags(*self.state.tags, list(self._task.tags), shared=not command_line.runs_only_our_playbooks())
        roles = tags.choose(given, offered)
        if roles == []:
            Display().warning("The tags choose no role of gpufleet.k8s, so its plays have no hosts.")
        else:
            (inventory.require_cluster_hosts if playbook == "site" else inventory.require_any_host)(self.state)
        return {"passed_over": roles == [], "roles": roles or [], "time": time.monotonic()}
