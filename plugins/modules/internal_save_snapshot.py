#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_save_snapshot
short_description: Save snapshot (internal)
description:
- Saves a snapshot of etcd on the control plane, and says where.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  version:
    description: The cluster's, for the file's name.
    type: str
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
