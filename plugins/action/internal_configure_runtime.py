"""Merges into the runtime's config, has it load that, and rolls back if it suffers."""

from ..plugin_utils.layers.common.session import Answer
from ..plugin_utils.layers.container_runtime import apply
from ..plugin_utils.model.roles import RuntimePlan
from ..plugin_utils.run.action import HostAction


class ActionModule(HostAction):
    def act(self, plan: RuntimePlan) -> Answer:
        return {} if plan["name"] == "none" else apply.configure(self, plan["name"], plan["wanted"])
