#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_quarantine
short_description: Quarantine (internal)
description:
- Closes a node to new pods, unless a second reading finds it well.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  node:
    description: The name of the host's Node.
    type: str
    required: true
  quarantine:
    description: What a sick node is closed for.
    type: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
