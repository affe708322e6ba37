#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_cards
short_description: Run the proof's CUDA program on each idle card (internal)
description:
  - The proof supplies the options, and judges what the program printed.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  program:
    description: Python's arguments, which the cards' UUIDs will follow.
    type: list
    elements: str
    required: true
  pods:
    description: The UIDs of the pods whose cards are not idle, whether or not they have opened them.
    type: list
    elements: str
    default: []
  timeout:
    description: Seconds for all the cards.
    type: int
    required: true
"""

EXAMPLES = r"""
- name: Prove the node, which calls this module
  gpufleet.k8s.internal_proof:
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.cuda import idle
from ..module_utils.machine import HostError, Machine


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "program": {"type": "list", "elements": "str", "required": True},
            "pods": {"type": "list", "elements": "str", "default": []},
            "timeout": {"type": "int", "required": True},
        }
    )
    machine, params = Machine(), module.params
    try:
        result = idle.compute(machine, params["program"], idle.devices(machine, params["pods"]), params["timeout"])
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, **result)


if __name__ == "__main__":
    main()
