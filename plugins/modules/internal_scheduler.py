#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_scheduler
short_description: Change kube-scheduler's files, and undo it if the scheduler suffers (internal)
description:
  - Waits until each extender answers, checks that the files are still what was observed, backs them up and
    replaces them. Then waits for a new scheduler that stays healthy. On failure the old files are put back.
author: gpufleet.k8s maintainers (!UNKNOWN)
extends_documentation_fragment: gpufleet.k8s.internal_files
options:
  flag:
    description: The whole flag that the new scheduler must have, if any.
    type: str
    default: ""
  health_url:
    description: Where a healthy scheduler answers.
    type: str
    required: true
  extenders:
    description: Extenders as in KubeSchedulerConfiguration. Their TLS files are paths on the host.
    type: list
    elements: dict
    default: []
  timeout:
    description: Seconds for each wait, which are for the extenders, the new scheduler and, on failure, the old one.
    type: int
    default: 120
"""

EXAMPLES = r"""
- name: Change the scheduler's files
  gpufleet.k8s.internal_scheduler:
    files: "{{ files }}"
    health_url: https://127.0.0.1:10259/healthz
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import scheduler
from ..module_utils.machine import HostError, Machine, outlive_controller
from ..module_utils.service_file import FILES_OPTION


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "files": FILES_OPTION,
            "flag": {"type": "str", "default": ""},
            "health_url": {"type": "str", "required": True},
            "extenders": {"type": "list", "elements": "dict", "default": []},
            "timeout": {"type": "int", "default": 120},
        }
    )
    params = module.params
    wanted = scheduler.Scheduler(params["flag"], params["health_url"], params["timeout"])
    outlive_controller()
    try:
        result = scheduler.change(Machine(), params["files"], params["extenders"], wanted)
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(**result)


if __name__ == "__main__":
    main()
