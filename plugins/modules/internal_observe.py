#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_observe
short_description: Observe (internal)
description:
- Reads one host's settings and state.
- Failures are returned as data, because the task runs under no_log.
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
  only_class:
    description: The class whose playbook this is, if it is one.
    type: str
    default: ''
  keys:
    description: Whether to read the cluster's keys too.
    type: bool
    default: false
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
