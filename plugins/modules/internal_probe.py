#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_probe
short_description: Check that what a host's plan needs can be had (internal)
description:
  - Asks the package manager for packages and fetches URLs from the host, leaving nothing on it.
  - The action C(internal_check_needs) supplies the options, and adds what the probes found to the host's plan.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  packages:
    description: The names to look for, with the repositories that the plan adds and the packages that it removes.
    type: dict
  downloads:
    description: Each has a C(url), and C(digest) if it is to be read to the end for its SHA-256.
    type: list
    elements: dict
    default: []
  programs:
    description: Programs that must be there.
    type: list
    elements: str
    default: []
  proxy:
    description: Proxy variables for the environment.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Check that a program is there
  gpufleet.k8s.internal_probe:
    programs: [nvidia-container-runtime]
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import downloads
from ..module_utils.machine import Machine
from ..module_utils.packages import manager


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "packages": {"type": "dict"},
            "downloads": {"type": "list", "elements": "dict", "default": []},
            "programs": {"type": "list", "elements": "str", "default": []},
            "proxy": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    machine, params = Machine(), module.params
    os.environ.update(params["proxy"])
    module.exit_json(
        changed=False,
        packages=params["packages"] and manager.offers(machine, params["packages"]),
        downloads=[downloads.probe(item["url"], item["digest"]) for item in params["downloads"]],
        missing_programs=[name for name in params["programs"] if not machine.which(name)],
    )


if __name__ == "__main__":
    main()
