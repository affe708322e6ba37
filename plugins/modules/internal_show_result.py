#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_show_result
short_description: Show result (internal)
description:
- Prints the table that ends a run.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  hosts_only:
    description: Whether the run knows no cluster.
    type: bool
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
