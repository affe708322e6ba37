#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_relabel_nodes
short_description: Relabel nodes (internal)
description:
- Changes the labels and taints of nodes that serve, and confirms that they still do.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  plans:
    description: The plans of the hosts that the task is for.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
