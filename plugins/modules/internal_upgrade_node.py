#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_upgrade_node
short_description: Upgrade node (internal)
description:
- Runs kubeadm upgrade, and has it keep the settings in which the host's kubelet differs from the others.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  plan:
    description: The plan of the role kubeadm.
    type: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
