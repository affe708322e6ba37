# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Gives a run of our playbooks the output settings of our ansible.cfg, which an installed collection does not have."""

DOCUMENTATION = r"""
name: internal_quiet_output
short_description: Hide skipped tasks unless the operator has chosen otherwise (internal)
description:
  - Most tasks of a role are for steps that a host's plan does not have, and Ansible would print a line for each.
  - A play has no keyword for that, so this sets the callback's environment variables. It must run while the playbook
    is loaded, since Ansible reads them right afterwards.
  - It leaves alone a setting that the operator has made, a run with C(-v), and a run that has other playbooks too.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  _terms:
    description: The file to import, which is returned as it is.
    required: true
"""

import os
from typing import Any

from ansible import constants
from ansible.plugins.loader import callback_loader
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from ..plugin_utils.run import command_line

_DEFAULTS = {
    "display_skipped_hosts": ("ANSIBLE_DISPLAY_SKIPPED_HOSTS", "false"),
    "result_format": ("ANSIBLE_CALLBACK_RESULT_FORMAT", "yaml"),
}


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **options: Any) -> list[str]:
        if command_line.runs_only_our_playbooks() and not Display().verbosity:
            name = callback_loader.get("default")._load_name
            for option, (variable, value) in _DEFAULTS.items():
                origin = constants.config.get_config_value_and_origin(option, plugin_type="callback", plugin_name=name)
                if origin[1] == "default":
                    os.environ[variable] = value
        return terms
