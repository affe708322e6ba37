"""Points the text of kube-scheduler's static pod manifest at a config file."""

DOCUMENTATION = r"""
name: scheduler_manifest
short_description: Point the text of kube-scheduler's static pod manifest at a config file
description:
  - Adds C(--config), or C(--policy-config-file) before Kubernetes 1.19, and a mount unless one holds the file.
  - All other text stays as it is.
  - Fails on a manifest that names another file already, or that starts the scheduler through a shell.
  - Fails with the line on invalid YAML, and on a text that is larger than 1 MiB or nested more than 100 deep.
author: gpufleet.k8s maintainers (!UNKNOWN)
positional: kubernetes_version, config_path
options:
  _input:
    description: The manifest's text. It can't be empty.
    type: str
    required: true
  kubernetes_version:
    description: The version of the scheduler, such as V(1.34.3).
    type: str
    required: true
  config_path:
    description:
      - The config or Policy file. By default it is the one that the manifest names.
      - If it names none, V(/etc/kubernetes/scheduler-config.yaml) or V(/etc/kubernetes/scheduler-policy.json).
    type: str
  extenders:
    description: As for P(gpufleet.k8s.scheduler_config#filter). The files of their C(tlsConfig) are mounted.
    type: list
    elements: dict
  config:
    description: The config's text. Its digest goes into an annotation, so that kubelet restarts the pod on a change.
    type: str
"""

EXAMPLES = r"""
- name: Make an image's scheduler read its config
  ansible.builtin.copy:
    dest: rootfs/etc/kubernetes/manifests/kube-scheduler.yaml
    content: "{{ manifest | gpufleet.k8s.scheduler_manifest(kubernetes_version='1.34.3') }}"
    mode: "0600"
  vars:
    manifest: "{{ lookup('ansible.builtin.file', 'kube-scheduler.yaml', rstrip=false) }}"
"""

RETURN = r"""
_value:
  description: The merged text, or the very same text if nothing needs to change.
  type: str
"""


class FilterModule:
    def filters(self) -> dict[str, object]:
        from ..plugin_utils.layers.scheduler_policy.filters import scheduler_manifest

        return {"scheduler_manifest": scheduler_manifest}
