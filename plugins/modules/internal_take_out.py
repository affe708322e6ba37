#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_take_out
short_description: Take out (internal)
description:
- Takes a node out of service, as far as its plan needs.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  node:
    description: The name of the host's Node.
    type: str
    required: true
  outage:
    description: How far the node is taken out of service for the change.
    type: dict
    required: true
  job_plan:
    description: The work that belongs to no role, and is done by playbooks/tasks.
    type: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
