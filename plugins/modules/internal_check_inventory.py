#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_check_inventory
short_description: Check inventory (internal)
description:
- Reads the run's tags, and refuses a run that would match no host.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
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
  playbook:
    description: The playbook, unless it has a job.
    type: str
    choices:
    - site
    - host
    - mirror_list
    default: site
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
