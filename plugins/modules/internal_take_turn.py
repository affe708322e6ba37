#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_take_turn
short_description: Take turn (internal)
description:
- Waits until a batch of nodes may be out of service, and marks them so.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  plans:
    description: The plans of the hosts that the task is for.
    type: list
    elements: dict
    required: true
  max_unavailable:
    description: How many may be, in all runs together.
    type: int
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
