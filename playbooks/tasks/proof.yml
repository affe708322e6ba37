---
- name: Role verify (usually under 2 minutes, once the images are pulled)
  ansible.builtin.include_role:
    name: gpufleet.k8s.verify
    tasks_from: apply
  when: __gpu_plan.verify.steps | length > 0
