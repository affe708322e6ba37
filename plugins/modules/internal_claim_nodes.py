#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_claim_nodes
short_description: Claim nodes (internal)
description:
- Claims the run's nodes, so that no other run works on them.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  nodes:
    description: The fingerprint of each Node that has work, as it was planned.
    type: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
