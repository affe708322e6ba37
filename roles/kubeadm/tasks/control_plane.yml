---
- name: Read the cluster's keys into memory, from a control plane that has them
  gpufleet.k8s.internal_observe:
    keys: true
  delegate_to: "{{ __gpu_plan.kubeadm.key_source }}"
  register: __gpu_key_source
  no_log: true

- name: Join, one at a time, as etcd needs
  gpufleet.k8s.internal_join_cluster:
    plan: "{{ __gpu_plan.kubeadm }}"
  throttle: 1
