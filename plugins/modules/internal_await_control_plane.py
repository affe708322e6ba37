#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# `make docs` writes this file from the action plugin of the same name.

DOCUMENTATION = r"""
module: internal_await_control_plane
short_description: Await control plane (internal)
description:
- Waits until the host's etcd, API server, scheduler and controller manager work, if it has them.
author: gpufleet.k8s maintainers (!UNKNOWN)
options: {}
"""

EXAMPLES = r"""
# It is internal. For its uses, search roles/ and playbooks/ for its name.
"""
