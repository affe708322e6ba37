"""Turns GPU sharing on or off in the text of volcano-scheduler.conf."""

DOCUMENTATION = r"""
name: volcano_config
short_description: Turn GPU sharing on or off in the text of volcano-scheduler.conf
description:
  - Sets the switch under C(predicates) before Volcano 1.9, and under C(deviceshare) from then on.
  - Adds those plugins if they are missing, and turns off a switch that excludes this one. All other text stays.
  - Fails with the line on invalid YAML, and on a text that is larger than 1 MiB or nested more than 100 deep.
author: gpufleet.k8s maintainers (!UNKNOWN)
positional: volcano_version, mode
options:
  _input:
    description: The file's text. Empty text stands for the chart's default config.
    type: str
    required: true
  volcano_version:
    description: The version of Volcano's scheduler, such as V(1.15.1).
    type: str
    required: true
  mode:
    description: How Volcano shares GPUs.
    type: str
    choices: [share, vgpu, disabled]
    default: share
"""

EXAMPLES = r"""
- name: Make the chart's values
  ansible.builtin.set_fact:
    volcano_values:
      custom:
        scheduler_config_override: "{{ '' | gpufleet.k8s.volcano_config(volcano_version='1.15.1', mode='share') }}"
"""

RETURN = r"""
_value:
  description: The merged text, or the very same text if nothing needs to change.
  type: str
"""


class FilterModule:
    def filters(self) -> dict[str, object]:
        from ..plugin_utils.layers.scheduler_policy.filters import volcano_config

        return {"volcano_config": volcano_config}
