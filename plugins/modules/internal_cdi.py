#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_cdi
short_description: Back up a CDI spec and generate it anew (internal)
description:
  - A spec names the driver's libraries by version, so it is of no use after a change of driver.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  path:
    description: The spec.
    type: path
    required: true
  flags:
    description: More flags for C(nvidia-ctk cdi generate).
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Generate the spec anew
  gpufleet.k8s.internal_cdi:
    path: /etc/cdi/nvidia.yaml
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import store
from ..module_utils.machine import HostError, Machine


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "path": {"type": "path", "required": True},
            "flags": {"type": "list", "elements": "str", "default": []},
        }
    )
    machine, path = Machine(), module.params["path"]
    try:
        backup = store.back_up(machine, path) if machine.exists(path) else ""  # one under /var/run goes at a reboot
        machine.must(["nvidia-ctk", "cdi", "generate", "--output=" + path, *module.params["flags"]], timeout=300)
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=True, backup=backup)


if __name__ == "__main__":
    main()
