#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_kubeadm
short_description: Run kubeadm init or join (internal)
description:
  - The actions C(internal_init_cluster) and C(internal_join_cluster) make the token and the config.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  command:
    description: What to run.
    type: str
    choices: [init, join]
    required: true
  config:
    description: kubeadm's config file.
    type: str
    required: true
  token:
    description: The bootstrap token in the config, which is blanked wherever kubeadm prints it.
    type: str
    required: true
  shared:
    description: For a further control plane, the text of each file that all of them share.
    type: dict
  timeout:
    description: Seconds for each call of kubeadm.
    type: int
    required: true
"""

EXAMPLES = r"""
- name: Join the cluster
  gpufleet.k8s.internal_kubeadm:
    command: join
    config: "{{ config }}"
    token: "{{ token }}"
    timeout: 300
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import kubeadm
from ..module_utils.machine import HostError, Machine, outlive_controller


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "command": {"type": "str", "choices": ["init", "join"], "required": True},
            "config": {"type": "str", "required": True, "no_log": True},
            "token": {"type": "str", "required": True, "no_log": True},
            "shared": {"type": "dict", "no_log": True},
            "timeout": {"type": "int", "required": True},
        }
    )
    params = module.params
    outlive_controller()
    try:
        if params["command"] == "init":
            kubeadm.init(Machine(), params["config"], params["token"], params["timeout"])
        else:
            kubeadm.join(Machine(), params["config"], params["timeout"], params["shared"])
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
