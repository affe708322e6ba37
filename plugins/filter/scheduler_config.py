"""Adds and removes extenders in the text of kube-scheduler's config."""

DOCUMENTATION = r"""
name: scheduler_config
short_description: Add and remove extenders in the text of kube-scheduler's config
description:
  - Merges into a KubeSchedulerConfiguration or a Policy, in YAML or JSON. All other text stays as it is.
  - A new file is a Policy before Kubernetes 1.19, and from then on the newest config version that the scheduler reads.
  - Fails on a second extender that binds, and on a file that this version can't read.
  - Fails with the line on invalid YAML, and on a text that is larger than 1 MiB or nested more than 100 deep.
author: gpufleet.k8s maintainers (!UNKNOWN)
positional: kubernetes_version, extenders, remove
options:
  _input:
    description: The file's text. Empty text stands for a missing file.
    type: str
    required: true
  kubernetes_version:
    description: The version of the scheduler, such as V(1.34.3).
    type: str
    required: true
  extenders:
    description:
      - Extenders with the field names of KubeSchedulerConfiguration. Each needs C(urlPrefix) and C(managedResources).
      - One that manages the same resource as an entry of the file updates that entry.
    type: list
    elements: dict
  remove:
    description: Resource names. An extender that manages one of them is removed.
    type: list
    elements: str
  kubeconfig:
    description: C(clientConnection.kubeconfig), for a file that has none.
    type: str
    default: /etc/kubernetes/scheduler.conf
"""

EXAMPLES = r"""
- name: Write a scheduler config with the gpushare extender
  ansible.builtin.copy:
    dest: rootfs/etc/kubernetes/scheduler-config.yaml
    content: "{{ '' | gpufleet.k8s.scheduler_config(kubernetes_version='1.34.3', extenders=[gpushare]) }}"
    mode: "0644"
  vars:
    gpushare:
      urlPrefix: http://10.96.0.50:12345/gpushare-scheduler
      filterVerb: filter
      bindVerb: bind
      nodeCacheCapable: true
      managedResources:
        - name: aliyun.com/gpu-mem
"""

RETURN = r"""
_value:
  description: The merged text, or the very same text if nothing needs to change.
  type: str
"""


class FilterModule:
    def filters(self) -> dict[str, object]:
        from ..plugin_utils.layers.scheduler_policy.filters import scheduler_config

        return {"scheduler_config": scheduler_config}
