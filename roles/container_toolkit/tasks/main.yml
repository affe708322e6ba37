---
- name: Run the role, which its name as a tag selects
  tags: container_toolkit
  block:
    - name: Observe and plan
      ansible.builtin.include_role:
        name: gpufleet.k8s.internal_plan
      vars:
        __gpu_layer: container_toolkit

    - name: Apply the plan
      ansible.builtin.include_tasks: apply.yml
      when: __gpu_plan.container_toolkit.steps | length > 0 and not ansible_check_mode
