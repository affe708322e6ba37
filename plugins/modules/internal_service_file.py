#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_service_file
short_description: Change a service's file, and undo it if the service suffers (internal)
description:
  - Checks that the file is still what was observed, validates the new content, backs the file up, replaces it,
    restarts the service and checks its health. On failure the old file and the service are put back.
author: gpufleet.k8s maintainers (!UNKNOWN)
extends_documentation_fragment: gpufleet.k8s.internal_files
options:
  daemon:
    description:
      - The container runtime that reads the file, with its C(name), its C(unit), the C(verb) that makes it read,
        its own parser in C(validate), and as C(expected) the runtimes that it must then report.
      - With C(expected) empty, its socket must only listen. With no daemon, the file is only replaced.
    type: dict
  timeout:
    description: Seconds for the service to become healthy.
    type: int
    default: 60
"""

EXAMPLES = r"""
- name: Replace files that no daemon reads
  gpufleet.k8s.internal_service_file:
    files: "{{ files }}"
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import daemons, service_file
from ..module_utils.machine import Facts, HostError, Machine, outlive_controller


def _service(machine: Machine, daemon: Facts, timeout: int) -> service_file.Service:
    def problem() -> str:
        if daemon["expected"]:
            return daemons.shortfall(daemons.loaded(machine, daemon["name"]), daemon["expected"])
        return "" if daemons.listens(daemons.SOCKETS[daemon["name"]]) else "it does not answer"

    def hopeless() -> bool:
        return daemon["name"] == "containerd" and daemons.cri_plugin_failed(machine)

    return service_file.Service(daemon["unit"], daemon["validate"], problem, timeout, daemon["verb"], 2, hopeless)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "files": service_file.FILES_OPTION,
            "daemon": {"type": "dict"},
            "timeout": {"type": "int", "default": 60},
        }
    )
    machine, params = Machine(), module.params
    service = _service(machine, params["daemon"], params["timeout"]) if params["daemon"] else None
    outlive_controller()
    try:
        result = service_file.change(machine, [service_file.Edit(**file) for file in params["files"]], service)
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(**result)


if __name__ == "__main__":
    main()
