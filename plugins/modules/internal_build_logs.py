#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_build_logs
short_description: Fail with the end of the logs of a driver build (internal)
description:
  - Reads the installer's log and DKMS's make.log, where they were written in the last hour.
author: gpufleet.k8s maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Show why the build failed
  gpufleet.k8s.internal_build_logs:
"""

import os
import time

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.machine import Machine


def main() -> None:
    module, machine = AnsibleModule(argument_spec={}), Machine()
    paths = machine.glob("/var/log/nvidia-installer.log") + machine.glob("/var/lib/dkms/nvidia*/*/build/make.log")
    recent = [path for path in paths if time.time() - os.path.getmtime(path) < 3600]
    tails = ["{}:\n{}".format(path, machine.run(["tail", "-n", "30", path]).out) for path in recent]
    module.fail_json(msg="\n".join(["The driver could not be installed, as shown above.", *tails]))


if __name__ == "__main__":
    main()
