#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_undo_layout
short_description: Undo layout (internal)
description:
- Makes the cards whole again.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  node_class:
    description: The class whose layout they have.
    type: str
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
