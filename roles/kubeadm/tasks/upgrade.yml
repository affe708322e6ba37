---
- name: Install the new kubeadm
  gpufleet.k8s.internal_change_packages:
    work: "{{ __gpu_plan.kubeadm.kubeadm_package }}"
    setup: "{{ __gpu_plan.package_setup }}"

- name: Run kubeadm upgrade (on a control plane, usually 2 to 5 minutes)
  gpufleet.k8s.internal_upgrade_node:
    plan: "{{ __gpu_plan.kubeadm }}"
