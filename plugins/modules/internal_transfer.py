#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_transfer
short_description: Pass a large file to or from the controller (internal)
description:
  - C(download) saves O(source), a URL, for the controller to fetch, and C(withdraw) deletes what was so saved.
  - C(look) says whether O(dest) has the digest, and C(receive) moves O(source) there if that has.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  step:
    description: What to do.
    type: str
    required: true
    choices: [download, withdraw, look, receive]
  source:
    description: Where the file is.
    type: str
  dest:
    description: Where it belongs.
    type: str
  sha256:
    description: Its digest.
    type: str
  proxy:
    description: Proxy variables for the environment.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Delete what was kept for the controller
  gpufleet.k8s.internal_transfer:
    step: withdraw
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import downloads, transfer
from ..module_utils.machine import HostError, Machine


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"type": "str", "required": True, "choices": ["download", "withdraw", "look", "receive"]},
            "source": {"type": "str"},
            "dest": {"type": "str"},
            "sha256": {"type": "str"},
            "proxy": {"type": "dict", "default": {}},
        }
    )
    machine, params = Machine(), module.params
    os.environ.update(params["proxy"])
    try:
        if params["step"] == "look":
            module.exit_json(changed=False, there=machine.digest(params["dest"]) == params["sha256"])
        elif params["step"] == "download":
            module.exit_json(changed=True, offered=downloads.offer(machine, params["source"]))
        elif params["step"] == "receive":
            transfer.receive(machine, params["source"], params["dest"], params["sha256"])
        else:
            transfer.withdraw(machine)
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
