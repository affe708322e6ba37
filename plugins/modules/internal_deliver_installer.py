#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_deliver_installer
short_description: Deliver installer (internal)
description:
- Gives a host the installer that another one downloaded.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  installer:
    description: A file that the plan needs, from a URL or from the controller.
    type: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
