---
- name: Run kubeadm init
  gpufleet.k8s.internal_init_cluster:
    plan: "{{ __gpu_plan.kubeadm }}"

- name: Read the new cluster's kubeconfig into memory
  gpufleet.k8s.internal_observe:
  register: __gpu_seen
  no_log: true
