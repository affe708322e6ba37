#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_note_repair
short_description: Note repair (internal)
description:
- Notes on a Node that a repair is about to be tried.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  node:
    description: The name of the host's Node.
    type: str
    required: true
  repair:
    description: One attempt, as the Node remembers it.
    type: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
