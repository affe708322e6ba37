#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: gpu_node_facts
short_description: Read the state of a GPU host
version_added: 0.1.0
description:
  - Reads a host's NVIDIA cards, driver, container toolkit, runtime and kubelet in one call, and changes nothing.
  - Cards are found in sysfs, so the host needs neither a driver nor C(lspci). Run it as root.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  smi_timeout:
    description: Seconds to wait for C(nvidia-smi), which can hang on a lost card.
    type: int
    default: 60
  route_to:
    description: A name or address. The facts then hold the local address from which the host would reach it.
    type: str
  ask:
    description: Internal. Further questions about the host.
    type: dict
    default: {}
  include_secrets:
    description:
      - Also return RV(secrets). Set C(no_log) on the task.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Read the host
  gpufleet.k8s.gpu_node_facts:
  become: true

- name: Show its cards
  ansible.builtin.debug:
    var: ansible_facts.gpu_node.cards
"""

RETURN = r"""
ansible_facts:
  description: Facts about the host.
  returned: success
  type: dict
  contains:
    gpu_node:
      description: The keys below are public. Any others are internal, and may change.
      type: dict
      contains:
        cards:
          description: Each NVIDIA GPU, with C(address), C(device), C(model), C(architecture) and the bound C(driver).
          type: list
          elements: dict
        driver:
          description:
            - The driver versions C(loaded), C(on_disk) and C(library), each empty if absent.
            - C(smi) has the C(gpus) that C(nvidia-smi) lists, and its C(error).
          type: dict
secrets:
  description: Internal. Files that may hold passwords or keys, such as the runtimes' configs and admin.conf.
  returned: when O(include_secrets=true)
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.facts import everything
from ..module_utils.machine import Facts, HostError, Machine, settle


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "smi_timeout": {"type": "int", "default": 60},
            "route_to": {"type": "str"},
            "ask": {"type": "dict", "default": {}},
            "include_secrets": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    machine, params = Machine(), module.params
    try:
        if params["ask"].get("settle"):
            settle(machine, 1800)
        facts = everything.facts(machine, params["smi_timeout"], params["route_to"], params["ask"])
        result: Facts = {"ansible_facts": {"gpu_node": facts}}
        if params["include_secrets"]:
            result["secrets"] = everything.secrets(machine, facts, params["ask"])
    except PermissionError as error:
        module.fail_json(msg="Can't read {}. Run as root, or with become.".format(error.filename))
    except HostError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, **result)


if __name__ == "__main__":
    main()
