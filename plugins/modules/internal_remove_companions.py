#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_remove_companions
short_description: Remove companions (internal)
description:
- Removes the DaemonSets beside the plugins, such as dcgm-exporter's, that no node uses any more.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  names:
    description: Those that the plan leaves unused.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
