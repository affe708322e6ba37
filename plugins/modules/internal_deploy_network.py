#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_deploy_network
short_description: Deploy network (internal)
description:
- Deploys the pod network of a cluster that we have created.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  wanted:
    description: Its objects.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
