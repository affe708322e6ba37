#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_control_plane
short_description: Ask a control plane's static pods (internal)
description:
  - It changes nothing, and returns at once on a host that has no such pods.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  step:
    description: Wait until they work, or say whether etcd's quorum hangs on this host.
    type: str
    choices: [await, quorum]
    required: true
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
# It is internal. For its uses, search plugins/plugin_utils/layers/verify/ for its name.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import etcd, static_pods
from ..module_utils.machine import Machine


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"type": "str", "choices": ["await", "quorum"], "required": True},
            "timeout": {"type": "int", "default": 600},
        }
    )
    if module.params["step"] == "quorum":
        module.exit_json(changed=False, needed=etcd.hangs_on_this_host(Machine()))
    problem = static_pods.await_all(Machine(), module.params["timeout"], may_lack_credentials=True)
    module.exit_json(changed=False, problem=problem)


if __name__ == "__main__":
    main()
