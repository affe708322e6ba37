"""Adds the NVIDIA runtime to the text of Docker's daemon.json."""

DOCUMENTATION = r"""
name: docker_config
short_description: Add the NVIDIA runtime to the text of Docker's daemon.json
description:
  - Adds C(runtimes.nvidia) unless the file has it, and sets C(default-runtime). All other text stays as it is.
  - Fails with the line and column on anything that is not strict JSON, and on duplicate keys.
  - Fails on a text that is larger than 1 MiB or nested more than 100 deep.
author: gpufleet.k8s maintainers (!UNKNOWN)
positional: default
options:
  _input:
    description: The file's text. Empty text stands for a missing file.
    type: str
    required: true
  default:
    description: Make nvidia the default runtime. With V(false), the default stays as it is.
    type: bool
    default: true
  replace_default:
    description: Let nvidia take the place of a default runtime other than runc. Without this, the filter fails.
    type: bool
    default: false
  binary:
    description: The program of a new nvidia runtime. An existing one keeps its own.
    type: str
    default: /usr/bin/nvidia-container-runtime
"""

EXAMPLES = r"""
- name: Add the runtime to an image's daemon.json
  ansible.builtin.copy:
    dest: rootfs/etc/docker/daemon.json
    content: "{{ lookup('ansible.builtin.file', 'daemon.json', rstrip=false) | gpufleet.k8s.docker_config }}"
    mode: "0644"
"""

RETURN = r"""
_value:
  description: The merged text, or the very same text if nothing needs to change.
  type: str
"""


class FilterModule:
    def filters(self) -> dict[str, object]:
        from ..plugin_utils.layers.container_runtime.filters import docker_config

        return {"docker_config": docker_config}
