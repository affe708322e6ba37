---
- name: Run the operator's tasks
  ansible.builtin.include_tasks: "{{ __gpu_plan.job.own_tasks }}"

- name: Run the handlers that they have notified, while the node is drained
  ansible.builtin.meta: flush_handlers

- name: See whether the kernel that boots next has the driver's module
  gpufleet.k8s.internal_plan_next_boot:
  register: __gpu_next_boot

- name: Install that kernel's headers
  gpufleet.k8s.internal_change_packages:
    work: "{{ __gpu_next_boot.plan.prerequisites }}"
    setup: "{{ __gpu_plan.package_setup }}"
  when: "'prerequisites' in __gpu_next_boot.plan.steps"

- name: Build the module for it (usually 2 to 6 minutes)
  ansible.builtin.include_role:
    name: gpufleet.k8s.nvidia_driver
    tasks_from: build
  vars:
    __gpu_building: "{{ __gpu_next_boot.plan }}"
  when: "'build' in __gpu_next_boot.plan.steps"
