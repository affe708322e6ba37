---
- name: Run the role, which its name as a tag selects
  tags: report
  block:
    - name: Observe
      ansible.builtin.include_role:
        name: gpufleet.k8s.internal_plan
      vars:
        __gpu_layer: all

    - name: Report
      ansible.builtin.include_tasks: apply.yml
