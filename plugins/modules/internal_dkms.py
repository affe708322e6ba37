#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: internal_dkms
short_description: Build the driver's modules into a DKMS tarball, or install one (internal)
description:
  - C(identify) returns a digest of all that a build for O(kernel) depends on, and C(build) makes the tarball.
  - C(trial) builds the module and keeps nothing. It and C(build) return C(broken) if the source does not compile.
  - C(unpack) unpacks the installer if the disk has ample room, and says so in C(changed).
  - C(load) installs O(tarballs). If that fails it is undone, and C(doubt) says why.
  - C(sweep) removes the source that tarballs brought, but for that of O(version).
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  step:
    description: What to do.
    type: str
    required: true
    choices: [identify, build, trial, unpack, load, sweep]
  recipe:
    description: The plan's word on what to build.
    type: dict
  proxy:
    description: Proxy variables for the environment.
    type: dict
    default: {}
  kernel:
    description: The kernel to build for.
    type: str
  version:
    description: The driver's version.
    type: str
    default: ""
  tarballs:
    description: Each has a C(kernel), a C(dest) and a C(sha256). The running kernel's is first.
    type: list
    elements: dict
"""

EXAMPLES = r"""
- name: Remove the source of a ready-made module
  gpufleet.k8s.internal_dkms:
    step: sweep
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.machine import Facts, HostError, Machine, outlive_controller
from ..module_utils.prebuilt import building, loading, source

_STEPS = ["identify", "build", "trial", "unpack", "load", "sweep"]


def carry_out(machine: Machine, params: Facts) -> Facts:
    if params["step"] == "identify":
        return {"changed": False, "key": building.identify(machine, params["recipe"], params["kernel"])}
    outlive_controller()
    if params["step"] == "build":
        os.nice(19)  # the node's jobs are still running
        return {"changed": True, "offered": building.build(machine, params["recipe"], params["kernel"])}
    if params["step"] == "trial":
        os.nice(19)
        building.trial(machine, params["recipe"])
        return {"changed": True}
    if params["step"] == "unpack":
        os.nice(19)
        return {"changed": source.unpack_ahead(machine, params["recipe"]["installer"], params["recipe"]["unpack_to"])}
    if params["step"] == "sweep":
        return {"changed": loading.sweep(machine, params["version"])}
    try:
        loading.load(machine, params["version"], params["tarballs"])
    except HostError as error:
        return {"changed": True, "doubt": str(error)}
    return {"changed": True, "doubt": ""}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"type": "str", "required": True, "choices": _STEPS},
            "recipe": {"type": "dict"},
            "proxy": {"type": "dict", "default": {}},
            "kernel": {"type": "str"},
            "version": {"type": "str", "default": ""},
            "tarballs": {"type": "list", "elements": "dict"},
        }
    )
    os.environ.update(module.params["proxy"])
    try:
        result = carry_out(Machine(), module.params)
    except building.BuildError as error:
        result = {"changed": True, "broken": str(error)}
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    if result.get("doubt"):
        module.warn("The module is built anew here, since the one built beforehand did not load. " + result["doubt"])
    module.exit_json(**result)


if __name__ == "__main__":
    main()
