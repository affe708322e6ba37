---
- name: Run the role, which its name as a tag selects
  tags: preflight
  block:
    - name: Observe and plan every layer
      ansible.builtin.include_role:
        name: gpufleet.k8s.internal_plan
      vars:
        __gpu_layer: all
