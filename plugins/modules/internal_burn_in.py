#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_burn_in
short_description: Work each idle card for a time (internal)
description:
  - Also runs C(dcgmi diag), where the host has it. The proof judges what this returns.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  seconds:
    description: For how long.
    type: int
    required: true
  pods:
    description: The UIDs of the pods whose cards are not idle, whether or not they have opened them.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
# It is internal. The action internal_prove_node calls it.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.cuda import burn_in
from ..module_utils.machine import HostError, Machine, outlive_controller


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "seconds": {"type": "int", "required": True},
            "pods": {"type": "list", "elements": "str", "default": []},
        }
    )
    outlive_controller()  # or the next run would find the cards busy with this, and pass them over
    try:
        result = burn_in.run(Machine(), module.params["seconds"], module.params["pods"])
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, **result)


if __name__ == "__main__":
    main()
