#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_check_needs
short_description: Check needs (internal)
description:
- Returns a host's plan, after checking that the packages and files in it can be had.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  plan:
    description: The host's plan. It is empty if the run has none for it.
    type: dict
    required: true
  job:
    description: The playbook that runs the fleet, if it is one of those.
    type: str
    choices:
    - ''
    - status
    - switch_class
    - upgrade_driver
    - upgrade_cluster
    - maintenance
    - health
    - remove_node
    - reset
    - renew_certificates
    - kubeconfig
    default: ''
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
