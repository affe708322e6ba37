#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_confirm_toolkit
short_description: Confirm toolkit (internal)
description:
- Fails unless the container toolkit answers.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  version:
    description: The version that it must name.
    type: str
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
