#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_container
short_description: List the cards from a container, and compute on the idle ones (internal)
description:
  - The action C(internal_prove_container) supplies the options, and judges what the container printed.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  proof:
    description: >-
      The C(runtime), the C(image), the nvidia runtime's C(binary), Python's arguments as C(program), and whether the
      host is C(in_service).
    type: dict
    required: true
  timeout:
    description: Seconds for pulling the image, and again for running it.
    type: int
    required: true
  proxy:
    description: Proxy variables for the environment.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: See the cards from a container
  gpufleet.k8s.internal_container:
    proof: "{{ proof }}"
    timeout: 600
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import container
from ..module_utils.machine import HostError, Machine


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "proof": {"type": "dict", "required": True},
            "timeout": {"type": "int", "required": True},
            "proxy": {"type": "dict", "default": {}},
        }
    )
    machine = Machine()
    machine.environment.update(module.params["proxy"])
    try:
        result = container.prove(machine, module.params["proof"], module.params["timeout"])
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(**result)


if __name__ == "__main__":
    main()
