#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_restart_plugin
short_description: Restart plugin (internal)
description:
- Restarts a node's device plugin, which then counts the cards anew.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  node:
    description: The name of the host's Node.
    type: str
    required: true
  daemon_sets:
    description: Their names, with the plugin's first.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
