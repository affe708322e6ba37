#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_deploy_extenders
short_description: Deploy extenders (internal)
description:
- Deploys the classes' extenders, and waits until they are ready.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  wanted:
    description: Their objects.
    type: list
    elements: dict
    required: true
  plan:
    description: The plan of the role scheduler_policy.
    type: dict
    required: true
  agents:
    description: For each control plane, the host of the run that acts for it.
    type: dict
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
