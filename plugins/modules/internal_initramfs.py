#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_initramfs
short_description: Rebuild the initramfs of some kernels (internal)
description:
  - Runs at the lowest CPU priority, and finishes even if the connection drops.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  tool:
    description: The host's program for that.
    type: str
    required: true
    choices: [update-initramfs, dracut]
  kernels:
    description: Their releases.
    type: list
    elements: str
    required: true
  only_with_driver:
    description: Leave an image alone that has no copy of NVIDIA's module.
    type: bool
    default: false
  record:
    description: A file that says that this is still to be done. It is removed on success.
    type: str
  only_warn:
    description: Turn a failure into a warning. The O(record) stays, so a later run tries again.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Rebuild the initramfs
  gpufleet.k8s.internal_initramfs:
    tool: dracut
    kernels: [5.14.0-427.13.1.el9_4.x86_64]
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import initramfs
from ..module_utils.machine import HostError, Machine, outlive_controller


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "tool": {"type": "str", "required": True, "choices": list(initramfs.TOOLS)},
            "kernels": {"type": "list", "elements": "str", "required": True},
            "only_with_driver": {"type": "bool", "default": False},
            "record": {"type": "str"},
            "only_warn": {"type": "bool", "default": False},
        }
    )
    outlive_controller()
    os.nice(19)  # the node's jobs may still be running
    params = module.params
    try:
        rebuilt = initramfs.rebuild(Machine(), params["tool"], params["kernels"], params["only_with_driver"])
    except (HostError, OSError) as error:
        if not params["only_warn"]:
            module.fail_json(msg=str(error))
        module.warn("The initramfs may have another driver's module. Mend this before a reboot: {}".format(error))
        module.exit_json(changed=True)
    recorded = bool(params["record"]) and os.path.exists(params["record"])
    if recorded:
        os.unlink(params["record"])
    module.exit_json(changed=bool(rebuilt) or recorded)


if __name__ == "__main__":
    main()
