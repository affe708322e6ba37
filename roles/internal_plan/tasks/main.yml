---
# Observes and plans __gpu_layer, a role's name or "all". Leaves each host its plan in __gpu_plan.
- name: Plan
  ansible.builtin.import_tasks: plan.yml

- name: Check
  ansible.builtin.import_tasks: check.yml
