#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_write_kubeconfig
short_description: Write kubeconfig (internal)
description:
- Writes the admin.conf of a control plane to the controller, with an address that answers from there.
author: gpufleet.k8s maintainers (!UNKNOWN)
options: {}
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
