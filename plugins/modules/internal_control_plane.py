#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_control_plane
short_description: Wait until a control plane's static pods work (internal)
description:
  - It changes nothing, and returns at once on a host that has no such pods.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  timeout:
    description: Seconds to wait.
    type: int
    required: true
"""

EXAMPLES = r"""
# It is internal. The action internal_await_control_plane calls it.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import static_pods
from ..module_utils.machine import Machine


def main() -> None:
    module = AnsibleModule(argument_spec={"timeout": {"type": "int", "required": True}})
    module.exit_json(changed=False, problem=static_pods.await_all(Machine(), module.params["timeout"]))


if __name__ == "__main__":
    main()
