#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_packages
short_description: Add repositories, and install, hold and remove packages (internal)
description:
  - Carries out the package work of one layer of the plan, with apt, dnf or yum.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  work:
    description: The work, as the planner describes it.
    type: dict
    required: true
  stage:
    description: Only fetch the packages. If dnf or yum can't resolve them, C(unresolved) says why.
    type: bool
    default: false
  proxy:
    description: Proxy variables for the environment.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Install the runtime
  gpufleet.k8s.internal_packages:
    work: "{{ __gpu_plan.container_runtime.packages }}"
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.machine import HostError, Machine, outlive_controller
from ..module_utils.packages import manager, rpm


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "work": {"type": "dict", "required": True},
            "stage": {"type": "bool", "default": False},
            "proxy": {"type": "dict", "default": {}},
        }
    )
    os.environ.update(module.params["proxy"])
    outlive_controller()
    try:
        (manager.stage if module.params["stage"] else manager.apply)(Machine(), module.params["work"])
    except rpm.UnresolvedError as error:
        module.exit_json(changed=True, unresolved=str(error))
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
