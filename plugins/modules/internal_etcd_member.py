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
"""

EXAMPLES = r"""
# It is internal. For its uses, search playbooks/ for its name.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import etcd
from ..module_utils.machine import HostError, Machine


def main() -> None:
    module = AnsibleModule(argument_spec={"member": {"type": "str", "required": True}})
    try:
        changed = etcd.remove(Machine(), module.params["member"])
    except HostError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=changed)


if __name__ == "__main__":
    main()
