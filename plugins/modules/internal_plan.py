#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_plan
short_description: Plan (internal)
description:
- Reads the cluster and plans the whole run, once.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  layer:
    description: A role's name, or host or all for several.
    type: str
    choices:
    - nvidia_driver
    - cuda
    - container_toolkit
    - container_runtime
    - kubeadm
    - scheduler_policy
    - device_plugin
    - node_class
    - verify
    - host
    - all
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
  tagged:
    description: The roles that the run's tags choose, if they leave any out.
    type: list
    elements: str
    default: []
  sift:
    description: Whether the plays that follow take only the hosts that have work.
    type: bool
    default: false
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
