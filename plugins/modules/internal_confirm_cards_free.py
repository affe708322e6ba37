#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_confirm_cards_free
short_description: Confirm cards free (internal)
description:
- Fails unless the host runs the planned kernel, and no other driver has a card.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  plan:
    description: The plan of the role nvidia_driver.
    type: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
