#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_remove_classes
short_description: Remove classes (internal)
description:
- Removes what we deployed for the classes in gpu_remove_classes.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  names:
    description: Those of them that are deployed.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
