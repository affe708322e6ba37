#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_configure_toolkit
short_description: Configure toolkit (internal)
description:
- Merges into the container toolkit's config.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  isolate:
    description: Whether to hide the cards from containers that ask for none.
    type: bool
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
