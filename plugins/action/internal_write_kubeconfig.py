"""Writes the admin.conf of a control plane to the controller, with an address that answers from there."""

from ansible.utils.display import Display

from ..plugin_utils.cluster import api, kubeconfig_file, reading
from ..plugin_utils.layers.kubeadm import lifetime
from ..plugin_utils.model import controller
from ..plugin_utils.model.errors import FleetError
from ..plugin_utils.model.plan import Observation
from ..plugin_utils.model.values import Data
from ..plugin_utils.run.action import ControllerAction, Result


class ActionModule(ControllerAction):
    def act(self) -> Result:
        controller.require(cluster=True)
        self.warn_of(self.state.misspelt)
        problems = [problem for problem in self.seen["problems"] if problem.startswith("gpu_kubeconfig_out")]
        if problems or not (path := self.settings["gpu_kubeconfig_out"]):
            raise FleetError(*problems or ["gpu_kubeconfig_out is not set.", "Add -e gpu_kubeconfig_out=PATH."])
        reasons = []
        for name, seen in self.state.observations.items():
            try:
                config = self._working(name, seen)
            except FleetError as error:
                reasons.append(f"{name}: {' '.join(str(error).split())}")
                continue
            changed = kubeconfig_file.write(path, config, self._task.check_mode)
            if not self._task.check_mode:
                Display().display(f"{path} has a cluster administrator's key. Use it with: kubectl --kubeconfig {path}")
            return {"changed": changed}
        raise FleetError("No control plane gave a kubeconfig that works.", "\n".join(reasons))

    def _working(self, name: str, seen: Observation) -> Data:
        if "facts" not in seen:
            raise FleetError(seen.get("lost") or seen["error"])
        host = self.state.host(name, seen)
        lifetime.require_ours(host)
        if (lifetime.days_left(host) or 0) < 0 or not host.secrets["admin_conf"]:
            raise FleetError(*lifetime.due(host)[:1] or ["It has no admin.conf.", "Run site.yml first."])
        credential = self.state.credential({"host": name})
        with api.connect(credential) as client:
            reading.server_version(client)
        return dict(credential.arguments["kubeconfig"])
