"""Fails unless the planned driver sees every card, CUDA starts, and the cards suit the host's class."""

from ..plugin_utils.layers.nvidia_driver import confirm
from ..plugin_utils.layers.verify import health
from ..plugin_utils.layers.verify.confirm import cards_suit_class
from ..plugin_utils.model.roles import DriverPlan, VerifyPlan
from ..plugin_utils.run.action import HostAction, Result


class ActionModule(HostAction):
    def act(self, plan: DriverPlan, verify: VerifyPlan) -> Result:
        host = self.host_now(cuda=True)
        confirm.loaded(host, plan)
        health.require(host, None, None)
        confirm.cdi_is_current(host, plan)
        cards_suit_class(host, verify)
        return {}
