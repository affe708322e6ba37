"""Fails unless a control plane runs on certificates that are not due for renewal."""

from ansible.utils.display import Display

from ..plugin_utils.layers.kubeadm import lifetime
from ..plugin_utils.model.errors import FleetError
from ..plugin_utils.run.action import HostAction, Result


class ActionModule(HostAction):
    def act(self) -> Result:
        host = self.host_now()
        if due := lifetime.due(host):
            raise FleetError(
                f"The renewal was not enough. {' '.join(due)}",
                "If that does not help, see certificateValidityPeriod in the ConfigMap kube-system/kubeadm-config.",
            )
        Display().display(
            f"{host.name}: its certificates last another {lifetime.days_left(host)} days. "
            "A copy of its old admin.conf keeps its old date, so run kubeconfig.yml again."
        )
        return {}
