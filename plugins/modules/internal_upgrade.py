#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_upgrade
short_description: Take one step of an upgrade of Kubernetes (internal)
description:
  - On a control plane, it waits afterwards until the static pods work.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  step:
    description: Save a snapshot of etcd, run kubeadm, or restart kubelet.
    type: str
    choices: [snapshot, kubeadm, restart]
    required: true
  version:
    description: The cluster's present version for a snapshot, and kubelet's new one for its restart.
    type: str
  command:
    description: kubeadm's command.
    type: list
    elements: str
  kubelet:
    description: The settings of this host's own that kubelet's config keeps, as JSON.
    type: str
  patches:
    description: The folder with the operator's patches for kubeadm.
    type: str
  timeout:
    description: Seconds for kubeadm to pull its images, and for the static pods to work.
    type: int
    default: 600
"""

EXAMPLES = r"""
# It is internal. For its uses, search plugins/plugin_utils/layers/kubeadm/ for its name.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import upgrade
from ..module_utils.machine import HostError, Machine, outlive_controller


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"type": "str", "choices": ["snapshot", "kubeadm", "restart"], "required": True},
            "version": {"type": "str"},
            "command": {"type": "list", "elements": "str"},
            "kubelet": {"type": "str", "no_log": True},
            "patches": {"type": "str"},
            "timeout": {"type": "int", "default": 600},
        }
    )
    machine, params, result = Machine(), module.params, {}
    outlive_controller()
    try:
        if params["step"] == "snapshot":
            result["path"] = upgrade.snapshot(machine, params["version"])
        elif params["step"] == "kubeadm":
            upgrade.run_kubeadm(machine, params["command"], params["kubelet"], params["patches"], params["timeout"])
        else:
            upgrade.restart_kubelet(machine, params["version"], params["timeout"])
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=True, **result)


if __name__ == "__main__":
    main()
