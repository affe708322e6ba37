"""Adds the NVIDIA runtime to the text of containerd's config.toml."""

DOCUMENTATION = r"""
name: containerd_config
short_description: Add the NVIDIA runtime to the text of containerd's config.toml
description:
  - Adds the runtime C(nvidia) as a copy of C(runc), sets the cgroup driver of both, and enables the CRI plugin.
  - Writes the file's own config version, 1 to 4. Comments, order and all other settings stay as they are.
  - Keeps C(imports) but does not read them, and warns that CRI settings in those files override this one.
  - Fails with the cause on invalid TOML, and on settings with which containerd or its CRI plugin would not start.
  - Fails on a text that is larger than 1 MiB or nested more than 100 deep.
author: gpufleet.k8s maintainers (!UNKNOWN)
requirements:
  - tomlkit
positional: default, systemd_cgroup
options:
  _input:
    description: The file's text. Empty text stands for a missing file.
    type: str
    required: true
  default:
    description: Make nvidia the default runtime. With V(false), the default stays as it is.
    type: bool
    default: true
  systemd_cgroup:
    description: C(SystemdCgroup) of runc and nvidia. It must agree with kubelet. With V(none), nvidia follows runc.
    type: bool
    default: true
  replace_default:
    description: Let nvidia take the place of a default runtime other than runc or crun. Without this, the filter fails.
    type: bool
    default: false
  binary:
    description: The program of a new nvidia runtime. An existing one keeps its own.
    type: str
    default: /usr/bin/nvidia-container-runtime
  containerd_version:
    description: The containerd that will read the file, such as V(2.1.4). The filter fails if it can't use the file.
    type: str
"""

EXAMPLES = r"""
- name: Add the runtime to an image's config.toml
  ansible.builtin.copy:
    dest: rootfs/etc/containerd/config.toml
    content: "{{ lookup('ansible.builtin.file', 'config.toml', rstrip=false) | gpufleet.k8s.containerd_config }}"
    mode: "0644"
"""

RETURN = r"""
_value:
  description: The merged text, or the very same text if nothing needs to change.
  type: str
"""


class FilterModule:
    def filters(self) -> dict[str, object]:
        from ..plugin_utils.layers.container_runtime.filters import containerd_config

        return {"containerd_config": containerd_config}
