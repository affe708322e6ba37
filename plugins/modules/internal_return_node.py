#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_return_node
short_description: Return node (internal)
description:
- Puts a node back in service as one without a class.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  node:
    description: The name of the host's Node.
    type: str
    required: true
  cordoned:
    description: Whether it stays cordoned.
    type: bool
    default: false
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
