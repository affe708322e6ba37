#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_change_packages
short_description: Change packages (internal)
description:
- Adds repositories, and installs, holds and removes packages.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  work:
    description: The packages to install, hold and remove, and the repositories to add.
    type: dict
    required: true
  setup:
    description: What holds for all package work on the host.
    type: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
