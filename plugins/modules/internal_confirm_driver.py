#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_confirm_driver
short_description: Confirm driver (internal)
description:
- Fails unless the planned driver sees every card, CUDA starts, and the cards suit the host's class.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  plan:
    description: The plan of the role nvidia_driver.
    type: dict
    required: true
  verify:
    description: The plan of the role verify.
    type: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
