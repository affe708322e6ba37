#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_reset_cards
short_description: Reset the cards of a drained node (internal)
description:
  - Stops the services that hold the cards, resets the cards and starts the services again, in one call.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  cards:
    description: Their PCI addresses.
    type: list
    elements: str
    required: true
  stop:
    description: The services, in the order in which they stop.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Reset the sick cards
  gpufleet.k8s.internal_reset_cards:
    cards: "{{ __gpu_plan.job.reset_cards.cards }}"
    stop: "{{ __gpu_plan.job.reset_cards.stop }}"
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import resetting
from ..module_utils.machine import HostError, Machine, outlive_controller


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "cards": {"type": "list", "elements": "str", "required": True},
            "stop": {"type": "list", "elements": "str", "default": []},
        }
    )
    outlive_controller()
    try:
        resetting.reset(Machine(), module.params["cards"], module.params["stop"])
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
