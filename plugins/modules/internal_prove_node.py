#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_prove_node
short_description: Prove node (internal)
description:
- Waits for a node to serve, proves it where the plan says so, and only then lets workloads on.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  node:
    description: The name of the host's Node.
    type: str
    required: true
  plan:
    description: The plan of the role verify.
    type: dict
    required: true
  kubeadm_steps:
    description: What the role kubeadm has done to the host.
    type: list
    elements: str
    required: true
  ends_maintenance:
    description: Whether a node in maintenance comes back.
    type: bool
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
