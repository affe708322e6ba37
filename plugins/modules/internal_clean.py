#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_clean
short_description: Remove what a plugin, a cluster or the collection has left on a host (internal)
description:
  - Runs commands, deletes network interfaces and removes files, in that order and in one call.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  work:
    description: May have C(commands), C(interfaces) and C(paths), which are glob patterns.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Clear what the old plugin left on the host
  gpufleet.k8s.internal_clean:
    work: "{{ __gpu_plan.job.leftovers }}"
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import cleaning
from ..module_utils.machine import HostError, Machine, outlive_controller


def main() -> None:
    module = AnsibleModule(argument_spec={"work": {"type": "dict", "required": True}})
    work = module.params["work"]
    outlive_controller()
    try:
        changed = cleaning.clean(Machine(), work.get("commands", []), work.get("interfaces", []), work.get("paths", []))
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=changed)


if __name__ == "__main__":
    main()
