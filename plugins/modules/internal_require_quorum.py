#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_require_quorum
short_description: Require quorum (internal)
description:
- Fails if etcd can't do without the host, since another member is down.
author: gpufleet.k8s maintainers (!UNKNOWN)
options: {}
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
