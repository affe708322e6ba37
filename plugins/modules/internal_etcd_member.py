#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_etcd_member
short_description: Take another control plane's member out of etcd (internal)
description:
  - It runs on a control plane that stays, and refuses if the rest would have no quorum.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  member:
    description: Its id, in decimal.
    type: str
    required: true
  check_only:
    description: Only fail if it could not be taken out.
    type: bool
    default: false
"""

EXAMPLES = r"""
# It is internal. For its uses, search playbooks/ for its name.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import etcd
from ..module_utils.machine import HostError, Machine


def main() -> None:
    module = AnsibleModule(
        argument_spec={"member": {"type": "str", "required": True}, "check_only": {"type": "bool", "default": False}}
    )
    try:
        there = etcd.remove(Machine(), module.params["member"], module.params["check_only"])
    except HostError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=there and not module.params["check_only"])


if __name__ == "__main__":
    main()
