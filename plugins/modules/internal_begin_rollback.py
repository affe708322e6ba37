#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_begin_rollback
short_description: Begin rollback (internal)
description:
- After a failed change, puts the host's files and its class's objects back, and plans the rest of the
  way.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  plan:
    description: The plan of one host.
    type: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
