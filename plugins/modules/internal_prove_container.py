#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_prove_container
short_description: Prove container (internal)
description:
- Proves, with no Kubernetes, that a container sees the host's cards and can compute on them.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  runtime:
    description: The plan of the role container_runtime.
    type: dict
    required: true
  in_service:
    description: Whether a job may start on the host meanwhile.
    type: bool
    required: true
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
