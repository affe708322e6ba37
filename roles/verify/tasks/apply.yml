---
# Carries out: wait, burn_in, prove, count, describe
- name: Wait for the node, prove it, and let workloads on
  gpufleet.k8s.internal_prove_node:
    node: "{{ __gpu_plan.node }}"
    plan: "{{ __gpu_plan.verify }}"
    kubeadm_steps: "{{ __gpu_plan.kubeadm.steps }}"
    ends_maintenance: "{{ __gpu_plan.job.ends_maintenance | default(false) }}"
