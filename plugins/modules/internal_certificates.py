#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_certificates
short_description: Renew a control plane's certificates, or restart it on them (internal)
description:
  - The old files are backed up first. A restart waits until each static pod is back.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  renew:
    description: kubeadm's command that renews them. Without it, the static pods are restarted.
    type: list
    elements: str
  timeout:
    description: Seconds for kubeadm, or for each static pod.
    type: int
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search playbooks/ for its name.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import renewal
from ..module_utils.machine import HostError, Machine, outlive_controller


def main() -> None:
    module = AnsibleModule(
        argument_spec={"renew": {"type": "list", "elements": "str"}, "timeout": {"type": "int", "required": True}}
    )
    outlive_controller()
    try:
        if module.params["renew"]:
            renewal.renew(Machine(), module.params["renew"], module.params["timeout"])
        else:
            renewal.restart(Machine(), module.params["timeout"])
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
