"""Fails unless each CUDA release answers, and the planned one is the default."""

from ..plugin_utils.layers.cuda import confirm
from ..plugin_utils.model.roles import CudaPlan
from ..plugin_utils.run.action import HostAction, Result


class ActionModule(HostAction):
    def act(self, plan: CudaPlan) -> Result:
        confirm.cuda_works(self.host_now(), plan)
        return {}
