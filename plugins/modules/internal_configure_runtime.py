#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_configure_runtime
short_description: Configure runtime (internal)
description:
- Merges into the runtime's config, has it load that, and rolls back if it suffers.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  plan:
    description: The plan of the role container_runtime.
    type: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
