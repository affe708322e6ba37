#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_plan_next_boot
short_description: Plan next boot (internal)
description:
- Reads the host again, and plans the driver's module for the kernel that boots next, if that lacks it.
author: gpufleet.k8s maintainers (!UNKNOWN)
options: {}
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
