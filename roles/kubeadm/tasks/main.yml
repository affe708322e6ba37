---
- name: Run the role, which its name as a tag selects
  tags: kubeadm
  block:
    - name: Observe and plan
      ansible.builtin.include_role:
        name: gpufleet.k8s.internal_plan
      vars:
        __gpu_layer: kubeadm

    - name: Fit containerd's config to the cluster
      ansible.builtin.include_role:
        name: gpufleet.k8s.container_runtime
        tasks_from: apply
      when: __gpu_plan.container_runtime.steps | length > 0 and not ansible_check_mode

    - name: Apply the plan
      ansible.builtin.include_tasks: apply.yml
      when: __gpu_plan.kubeadm.steps | length > 0 and not ansible_check_mode
