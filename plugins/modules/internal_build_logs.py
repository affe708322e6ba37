#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_build_logs
short_description: Fail with the errors of a driver's build or install (internal)
description:
  - Picks them from what the failed task printed, the installer's log and DKMS's make.log.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  output:
    description: What the failed task printed.
    type: str
    required: true
  seconds:
    description: How long ago this run read the host. Older logs are left out.
    type: float
    required: true
"""

EXAMPLES = r"""
- name: Show why the build failed
  gpufleet.k8s.internal_build_logs:
    output: "{{ ansible_failed_result.stderr }}"
    seconds: 120
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import build_logs
from ..module_utils.machine import Machine


def main() -> None:
    module = AnsibleModule(
        argument_spec={"output": {"type": "str", "required": True}, "seconds": {"type": "float", "required": True}}
    )
    module.fail_json(msg=build_logs.describe(Machine(), module.params["output"], module.params["seconds"]))


if __name__ == "__main__":
    main()
